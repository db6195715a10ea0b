/* The system calls behind the allocator. */
#include "alloc/base/os.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define KEEPING_ERRNO(call)                \
    __extension__({                        \
        int errno_before = errno;          \
        __typeof__(call) outcome = (call); \
        errno = errno_before;              \
        outcome;                           \
    })

bool pfa_allows_huge_pages = true;

size_t pfa_os_page_size(void)
{
    return (size_t)getpagesize();
}

static char *map_anywhere(size_t size)
{
    void *start =
        KEEPING_ERRNO(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    return start == MAP_FAILED ? NULL : start;
}

void *pfa_os_map(size_t size, size_t alignment)
{
    size_t page = pfa_os_page_size();
    size_t slack = alignment > page ? alignment - page : 0;
    if (size > PTRDIFF_MAX || slack > PTRDIFF_MAX - size)
        return NULL;
    size = align_up(size, page);
    char *mapping = map_anywhere(size + slack);
    if (!mapping || slack == 0)
        return mapping;
    size_t before = align_up((uintptr_t)mapping, alignment) - (uintptr_t)mapping;
    pfa_os_unmap(mapping, before);
    pfa_os_unmap(mapping + before + size, slack - before);
    return mapping + before;
}

void pfa_os_unmap(void *start, size_t size)
{
    /* Splitting a mapping fails at vm.max_map_count; its pages can still go. */
    if (size != 0 && KEEPING_ERRNO(munmap(start, size)) != 0)
        pfa_os_purge(start, size);
}

bool pfa_os_resize_in_place(void *start, size_t size, size_t new_size)
{
    return KEEPING_ERRNO(mremap(start, size, new_size, 0)) != MAP_FAILED;
}

bool pfa_os_move(void *start, size_t size, void *target, size_t new_size)
{
    /* A failed mremap may or may not have unmapped the target, and if it has, another thread may
     * have been given that range. Only a mark that is still there proves that it is ours. */
    uint64_t mark = hash_word((uintptr_t)target), found = 0;
    *(uint64_t *)target = mark;
    if (KEEPING_ERRNO(mremap(start, size, new_size, MREMAP_MAYMOVE | MREMAP_FIXED, target)) !=
        MAP_FAILED)
        return true;
    struct iovec into = { &found, sizeof found }, from = { target, sizeof found };
    (void)KEEPING_ERRNO(process_vm_readv(getpid(), &into, 1, &from, 1, 0));
    if (found == mark)
        pfa_os_unmap(target, new_size);
    return false;
}

bool pfa_os_purge(void *start, size_t size)
{
    return KEEPING_ERRNO(madvise(start, size, MADV_DONTNEED)) == 0;
}

void pfa_os_use_huge_pages(void *start, size_t size, bool wanted)
{
    (void)KEEPING_ERRNO(madvise(start, size, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE));
}

size_t pfa_os_resident_bytes(const void *start, size_t size)
{
    /* Small steps, because mincore holds a lock that other threads' mmap calls need. The array
     * suits the smallest page, which is what an emulator's host may answer in. */
    unsigned char is_resident[HUGE_PAGE_SIZE / (4 * KIB)];
    size_t page = pfa_os_page_size(), resident = 0;
    uintptr_t from = (uintptr_t)start, to = from + size;
    for (uintptr_t step = align_down(from, page); step < to; step += HUGE_PAGE_SIZE) {
        size_t length = LESSER(to - step, HUGE_PAGE_SIZE);
        if (KEEPING_ERRNO(mincore((void *)step, length, is_resident)) != 0)
            continue;
        for (size_t i = 0; i * page < length; i++) {
            uintptr_t at = step + i * page;
            if (is_resident[i] & 1)
                resident += LESSER(at + page, to) - GREATER(at, from);
        }
    }
    return resident;
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = { 0 };
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t pfa_os_time(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t pfa_os_coarse_time(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

int pfa_os_thread_id(void)
{
    return (int)syscall(SYS_gettid);
}

bool pfa_os_thread_is_gone(int process_id, int thread_id)
{
    /* After a fork that ran no handlers the ids are the parent's, and say nothing. */
    return process_id == getpid() &&
           KEEPING_ERRNO(syscall(SYS_tgkill, process_id, thread_id, 0) != 0 && errno == ESRCH);
}
