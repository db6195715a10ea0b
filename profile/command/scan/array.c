/* Each array is a mapping of its own, which starts with its length. */
#include "profile/command/scan/resources.h"

#include "alloc/base/os.h"
#include "profile/command/query/query.h"

#include <pthread.h>
#include <sys/mman.h>

enum { HEADER_SIZE = CACHE_LINE };

/* Huge pages make reading at random much quicker, in a virtual machine most of all. */
#define HUGE_PAGES_FROM (256 * KIB)

static size_t *header_of(void *array)
{
    return (size_t *)((char *)array - HEADER_SIZE);
}

void *grow_array(void *array, size_t count, size_t size)
{
    size_t needed = LESSER(saturating_product(count, size), PTRDIFF_MAX) + HEADER_SIZE;
    size_t old_length = array ? *header_of(array) : 0;
    if (needed <= old_length)
        return array;
    size_t length = align_up(GREATER(needed, old_length + old_length / 2), SMALLEST_PAGE);
    if (length >= HUGE_PAGES_FROM)
        length = align_up(length, HUGE_PAGE_SIZE);
    size_t *header = array ? mremap(header_of(array), old_length, length, MREMAP_MAYMOVE)
                           : mmap(NULL, length, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (header == MAP_FAILED) {
        /* Several threads may get here at once, and only one may exit. */
        static pthread_mutex_t exiting = PTHREAD_MUTEX_INITIALIZER;
        pthread_mutex_lock(&exiting);
        GIVE_UP("cannot scan: out of memory");
    }
    if (length >= HUGE_PAGES_FROM)
        madvise(header, length, MADV_HUGEPAGE);
    *header = length;
    return (char *)header + HEADER_SIZE;
}

void *new_array(size_t count, size_t size)
{
    return grow_array(NULL, count, size);
}

void free_array(void *array)
{
    if (array)
        munmap(header_of(array), *header_of(array));
}
