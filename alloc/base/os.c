/* The system calls behind the allocator. */
#include "alloc/base/os.h"

#include "alloc/base/bitmap.h"
#include "alloc/base/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

bool pfa_allows_huge_pages = true;
static _Atomic int own_process_id;

size_t pfa_os_page_size(void)
{
    return (size_t)getpagesize();
}

static char *map_anywhere(size_t size)
{
    long start =
        SYSTEM_CALL(mmap, 0, (long)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return start < 0 ? NULL : (char *)start;
}

void *pfa_os_map(size_t size, size_t alignment)
{
    size_t page = pfa_os_page_size();
    size_t slack = alignment > page ? alignment - page : 0;
    if (size > PTRDIFF_MAX || slack > PTRDIFF_MAX - size)
        return NULL;
    size = align_up(size, page);
    char *mapping = map_anywhere(size + slack);
    if (mapping && !pfa_allows_huge_pages)
        pfa_os_use_huge_pages(mapping, size + slack, false);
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
    if (size != 0 && SYSTEM_CALL(munmap, (long)start, (long)size) != 0)
        pfa_os_purge(start, size);
}

bool pfa_os_has_room_for(size_t size)
{
    size = align_up(size, pfa_os_page_size());
    void *start = pfa_os_map(size, 0);
    if (start)
        pfa_os_unmap(start, size);
    return start != NULL;
}

/* The kernel splits a mapping wherever its attributes change, and refuses to grow a range that
 * crosses a split with an error of its own. */
bool pfa_os_is_split(const void *start, size_t size)
{
    return SYSTEM_CALL(mremap, (long)start, (long)size, (long)(size + pfa_os_page_size())) ==
           -EFAULT;
}

bool pfa_os_purge(void *start, size_t size)
{
    return SYSTEM_CALL(madvise, (long)start, (long)size, MADV_DONTNEED) == 0;
}

bool pfa_os_can_purge(void)
{
    size_t page = pfa_os_page_size();
    volatile char *probe = map_anywhere(page);
    if (!probe)
        return false;
    *probe = 1;
    bool is_cleared = pfa_os_purge((void *)probe, page) && *probe == 0;
    pfa_os_unmap((void *)probe, page);
    return is_cleared;
}

/* Only the kernel would object to an address that starts no page. */
bool pfa_os_hears_purges(void)
{
    return SYSTEM_CALL(madvise, 1, 0, MADV_DONTNEED) == -EINVAL;
}

void pfa_os_use_huge_pages(void *start, size_t size, bool wanted)
{
    SYSTEM_CALL(madvise, (long)start, (long)size,
                wanted && pfa_allows_huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

bool pfa_os_keep_in_cores(void *start, size_t size, bool is_kept)
{
    return SYSTEM_CALL(madvise, (long)start, (long)size, is_kept ? MADV_DODUMP : MADV_DONTDUMP) ==
           0;
}

/* A requeue of no waiters only compares the word. */
int pfa_os_compare_word(uintptr_t address, uint32_t value)
{
    uint32_t nobody = 0;
    long result =
        SYSTEM_CALL(futex, (long)address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, (long)&nobody, value);
    return result < 0 ? (int)-result : 0;
}

enum { PAGES_PER_STEP = 128 };

/* Sets the lowest bit of each entry whose page is present. */
static bool read_page_map(long page_map, uintptr_t start, size_t length, unsigned char *entries)
{
    uint64_t words[PAGES_PER_STEP] = { 0 };
    size_t page = pfa_os_page_size();
    if (SYSTEM_CALL(pread64, page_map, (long)words, sizeof words,
                    (long)(start / page * sizeof *words)) < 0)
        return false;
    for (size_t i = 0; i * page < length; i++)
        entries[i] = (unsigned char)(words[i] >> 63);
    return true;
}

size_t pfa_os_resident_bytes(const void *start, size_t size)
{
    /* systemd's filters lack mincore, and a process that has changed its user may not open its own
     * page map. With neither, memory counts as resident. */
    bool is_filtered = SYSTEM_CALL(prctl, PR_GET_SECCOMP) > 0;
    long page_map = is_filtered ? SYSTEM_CALL(openat, AT_FDCWD, (long)"/proc/thread-self/pagemap",
                                              O_RDONLY | O_CLOEXEC)
                                : -1;
    if (is_filtered && page_map < 0)
        return size;
    unsigned char is_resident[PAGES_PER_STEP] = { 0 };
    size_t page = pfa_os_page_size(), resident = 0, stride = PAGES_PER_STEP * SMALLEST_PAGE;
    uintptr_t from = (uintptr_t)start, to = from + size;
    for (uintptr_t step = align_down(from, page); step < to; step += stride) {
        size_t length = LESSER(to - step, stride);
        if (is_filtered ? !read_page_map(page_map, step, length, is_resident)
                        : SYSTEM_CALL(mincore, (long)step, (long)length, (long)is_resident) != 0)
            continue;
        for (size_t i = 0; i * page < length; i++) {
            uintptr_t at = step + i * page;
            if (is_resident[i] & 1)
                resident += LESSER(at + page, to) - GREATER(at, from);
        }
    }
    if (is_filtered)
        SYSTEM_CALL(close, page_map);
    return resident;
}

uint64_t pfa_os_time(void)
{
    return pfa_read_clock(CLOCK_MONOTONIC);
}

uint64_t pfa_os_coarse_time(void)
{
    return pfa_read_clock(CLOCK_MONOTONIC_COARSE);
}

unsigned pfa_os_processors(void)
{
    uint64_t allowed[1024 / WORD_BITS] = { 0 };
    bool is_known = SYSTEM_CALL(sched_getaffinity, 0, sizeof allowed, (long)allowed) > 0;
    return is_known ? (unsigned)bitmap_count(allowed, 0, 1024) : 1024;
}

/* The kernel names a thread's processor clock by the complement of its id, above these bits. */
enum { CLOCK_KIND_BITS = 3, THREAD_CLOCK_KIND = 6 };

int pfa_os_thread_id(void)
{
    /* Before glibc 2.34 the id is not there until libpthread has started. */
    clockid_t clock;
    return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? ~clock >> CLOCK_KIND_BITS
                                                              : (int)SYSTEM_CALL(gettid, 0);
}

int pfa_os_process_id(void)
{
    if (LOAD(own_process_id) == 0)
        STORE(own_process_id, (int)SYSTEM_CALL(getpid, 0));
    return LOAD(own_process_id);
}

void pfa_os_after_fork_in_child(void)
{
    STORE(own_process_id, pfa_os_thread_id());
}

/* Only a thread of the calling process has a clock that it can read. */
static long read_thread_clock(int thread_id)
{
    struct timespec unused;
    clockid_t clock = (clockid_t)(~(unsigned)thread_id << CLOCK_KIND_BITS | THREAD_CLOCK_KIND);
    return SYSTEM_CALL(clock_gettime, clock, (long)&unused);
}

bool pfa_os_thread_is_gone(int process_id, int thread_id)
{
    /* In a child of vfork, or of a fork that ran no handlers, the ids are the parent's. */
    return read_thread_clock(thread_id) == -EINVAL && read_thread_clock(process_id) == 0;
}
