/* The system calls behind the guards. They are those that malloc makes anyway, so that a sandbox
 * needs no wider filter: a page gets its protection by being mapped afresh. */
#include "alloc/entry/guard/protection.h"

#include "alloc/base/kernel.h"
#include "alloc/base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* MADV_GUARD_INSTALL and MADV_GUARD_REMOVE, which older headers lack. */
enum { INSTALL_MARKERS = 102, REMOVE_MARKERS = 103 };
enum { USUAL_MOST_MAPPINGS = 65530, STRICT_OVERCOMMIT = 2, OPEN = PROT_READ | PROT_WRITE };
#define POOL_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

static bool uses_markers;
/* The program has called mlockall for its future mappings. */
static bool are_mappings_locked;
/* Markers take page tables, so they are put in as the pool is used: up to here so far. */
static char *marked_end, *pool_end;

/* 0 if it cannot be read. */
static size_t read_setting(const char *path)
{
    char text[16] = "";
    long file = SYSTEM_CALL(openat, AT_FDCWD, (long)path, O_CLOEXEC);
    if (file >= 0) {
        SYSTEM_CALL(read, file, (long)text, sizeof text - 1);
        SYSTEM_CALL(close, file);
    }
    size_t count = 0;
    for (const char *digit = text; *digit >= '0' && *digit <= '9'; digit++)
        count = count * 10 + (size_t)(*digit - '0');
    return count;
}

size_t pfa_most_mappings(void)
{
    size_t count = read_setting("/proc/sys/vm/max_map_count");
    return count != 0 ? count : USUAL_MOST_MAPPINGS;
}

static bool advise(char *start, size_t size, int advice)
{
    return SYSTEM_CALL(madvise, (long)start, (long)size, advice) == 0;
}

static bool map_over(char *start, size_t size, int protection)
{
    return SYSTEM_CALL(mmap, (long)start, (long)size, protection, POOL_FLAGS | MAP_FIXED, -1) >= 0;
}

/* Even closed pages would count against the program's limit on locked memory. Only a locked mapping
 * refuses to be purged. */
static bool map_afresh(char *start, size_t size, int protection)
{
    if (!map_over(start, size, protection))
        return false;
    if (protection == OPEN &&
        SYSTEM_CALL(madvise, (long)start, (long)size, MADV_DONTNEED) == -EINVAL)
        are_mappings_locked = true;
    if (are_mappings_locked)
        SYSTEM_CALL(munlock, (long)start, (long)size);
    return true;
}

bool pfa_pages_would_be_locked(void)
{
    return are_mappings_locked;
}

/* Pages with markers are writable as far as these limits go, and there are gigabytes of them. */
static bool is_writable_memory_limited(void)
{
    struct rlimit data = { 0 };
    SYSTEM_CALL(prlimit64, 0, RLIMIT_DATA, 0, (long)&data);
    return data.rlim_cur != RLIM_INFINITY ||
           read_setting("/proc/sys/vm/overcommit_memory") == STRICT_OVERCOMMIT;
}

/* An emulator may accept the advice and do nothing. */
bool pfa_pages_try_markers(void)
{
    size_t size = pfa_os_page_size();
    char *page = is_writable_memory_limited() ? NULL : pfa_os_map(size, 0);
    if (page) {
        uses_markers = advise(page, size, INSTALL_MARKERS) &&
                       pfa_os_compare_word((uintptr_t)page, 0) == EFAULT;
        pfa_os_unmap(page, size);
    }
    return uses_markers;
}

char *pfa_pages_reserve(size_t size, size_t open_bytes)
{
    long start = SYSTEM_CALL(mmap, 0, (long)size, PROT_NONE, POOL_FLAGS, -1);
    if (start < 0)
        return NULL;
    if (!map_afresh((char *)start, open_bytes, OPEN)) {
        pfa_os_unmap((char *)start, size);
        return NULL;
    }
    marked_end = (char *)start + open_bytes;
    pool_end = (char *)start + size;
    return (char *)start;
}

static bool mark(char *start, size_t size)
{
    if (map_afresh(start, size, OPEN) && advise(start, size, INSTALL_MARKERS))
        return true;
    map_afresh(start, size, PROT_NONE);
    return false;
}

bool pfa_pages_prepare(const char *end)
{
    if (!uses_markers || end <= marked_end)
        return true;
    size_t size = LESSER(align_up((size_t)(end - marked_end), HUGE_PAGE_SIZE),
                         (size_t)(pool_end - marked_end));
    if (!mark(marked_end, size))
        return false;
    marked_end += size;
    return true;
}

bool pfa_pages_open(char *start, size_t size)
{
    return uses_markers ? advise(start, size, REMOVE_MARKERS) : map_afresh(start, size, OPEN);
}

bool pfa_pages_open_with(char *start, size_t size, const char *to, const char *bytes, size_t length)
{
    char *copy = pfa_os_map(size, 0);
    if (!copy)
        return false;
    if (length != 0)
        memcpy(copy + (to - start), bytes, length);
    if (SYSTEM_CALL(mremap, (long)copy, (long)size, (long)size, MREMAP_MAYMOVE | MREMAP_FIXED,
                    (long)start) >= 0)
        return true;
    pfa_os_unmap(copy, size);
    return false;
}

/* A program that has protected them has been allowed this call. */
void pfa_pages_unprotect(char *start, size_t size)
{
    if (pfa_os_compare_word((uintptr_t)start, 0) == EFAULT ||
        (size > pfa_os_page_size() && pfa_os_is_split(start, size)))
        SYSTEM_CALL(mprotect, (long)start, (long)size, OPEN);
}

/* A fresh mapping also ends the program's locks and advice. But in a forked child it would never
 * merge with inherited pages that have markers, so there it is only for pages that differ. */
bool pfa_pages_close(char *start, size_t size, bool are_plain)
{
    if (!uses_markers)
        return map_afresh(start, size, PROT_NONE);
    return ((are_plain || !pfa_os_is_split(start, size)) && advise(start, size, INSTALL_MARKERS)) ||
           mark(start, size);
}
