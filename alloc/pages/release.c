/* Calls libc's functions for giving up pages. */
#include "alloc/pages/release.h"

#include "alloc/base/kernel.h"

#include <errno.h>
#include <pthread.h>

struct page_calls pfa_page_calls;
THREAD_LOCAL unsigned pfa_release_depth;

static long call_in_libc(long number, const long arguments[6])
{
    void *start = (void *)arguments[0];
    size_t size = (size_t)arguments[1];
    switch (number) {
    case SYS_madvise:
        return pfa_page_calls.madvise(start, size, (int)arguments[2]);
    case SYS_mmap:
        return (long)pfa_page_calls.mmap(start, size, (int)arguments[2], (int)arguments[3], -1, 0);
    case SYS_mremap:
        return (long)pfa_page_calls.mremap(start, size, (size_t)arguments[2], (int)arguments[3]);
    default:
        return pfa_page_calls.munmap(start, size);
    }
}

/* Negative on failure. */
static long call(long number, const long arguments[6])
{
    if (!pfa_page_calls.munmap)
        return pfa_system_call(number, arguments);
    /* A patch may reach a cancellation point, and malloc is none. */
    int errno_before = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pfa_release_depth++;
    long result = call_in_libc(number, arguments);
    pfa_release_depth--;
    pthread_setcancelstate(cancel_state, NULL);
    errno = errno_before;
    return result;
}

#define CALL(name, start, size, ...) \
    call(SYS_##name, (const long[6]){ (long)(start), (long)(size), __VA_ARGS__ })

bool pfa_release_pages(void *start, size_t size)
{
    return CALL(madvise, start, size, MADV_DONTNEED) == 0;
}

bool pfa_renew_pages(void *start, size_t size)
{
    return CALL(mmap, start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                -1, 0) >= 0;
}

void pfa_release_mapping(void *start, size_t size)
{
    /* Splitting a mapping fails at vm.max_map_count; its pages can still go. */
    if (CALL(munmap, start, size, 0) != 0)
        pfa_release_pages(start, size);
}

void *pfa_resize_mapping(void *start, size_t size, size_t new_size)
{
    long moved = CALL(mremap, start, size, (long)new_size, MREMAP_MAYMOVE);
    return moved < 0 ? NULL : (void *)moved;
}
