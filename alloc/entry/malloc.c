/* The C library's allocation functions. */
#include "alloc/base/sparse.h"
#include "alloc/entry/allocator.h"
#include "alloc/entry/own_malloc.h"
#include "alloc/entry/wrappable.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#define CALLER __builtin_return_address(0)
/* Keeps each fast path within the fewest instruction cache lines. */
#define HOT_ENTRY EXPORTED __attribute__((aligned(CACHE_LINE)))

/* C23's, which older headers lack. */
void free_sized(void *chunk, size_t size);
void free_aligned_sized(void *chunk, size_t alignment, size_t size);

HOT_ENTRY void *malloc(size_t size)
{
    return allocate_or(size, pfa_allocate);
}

#define ALIAS_OF(name) __attribute__((alias(QUOTED(name))))
#define QUOTED(name) #name
void *pfa_own_malloc(size_t size) ALIAS_OF(malloc);

HOT_ENTRY void free(void *chunk)
{
    deallocate(chunk);
}

EXPORTED void free_sized(void *chunk, size_t size)
{
    (void)size;
    free_as_the_program_does(chunk);
}

EXPORTED void free_aligned_sized(void *chunk, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free_as_the_program_does(chunk);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    size_t total = saturating_product(count, size);
    void *chunk = allocate_small(total);
    return chunk ? clear_block(chunk, total) : pfa_allocate_zeroed(total, 1, CALLER);
}

FAST_PATH void *reallocate(void *chunk, size_t size)
{
    return chunk ? pfa_reallocate(chunk, size, CALLER) : allocate_or(size, pfa_allocate);
}

HOT_ENTRY void *realloc(void *chunk, size_t size)
{
    return reallocate(chunk, size);
}

EXPORTED void *reallocarray(void *chunk, size_t count, size_t size)
{
    size_t total = saturating_product(count, size);
    if (malloc_is_ours())
        return reallocate(chunk, total);
    if (total != SIZE_MAX)
        return realloc(chunk, total);
    errno = ENOMEM;
    return NULL;
}

EXPORTED int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (!is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    void *chunk = pfa_allocate_aligned(size, alignment, CALLER);
    if (!chunk)
        return ENOMEM;
    *result = chunk;
    return 0;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    if (is_power_of_two(alignment))
        return pfa_allocate_aligned(size, alignment, CALLER);
    errno = EINVAL;
    return NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    if (alignment > SIZE_MAX / 2 + 1) {
        errno = EINVAL;
        return NULL;
    }
    /* glibc rounds any alignment up to a power of two. */
    alignment = alignment <= 1 ? 1 : (size_t)2 << highest_bit(alignment - 1);
    return pfa_allocate_aligned(size, alignment, CALLER);
}

EXPORTED void *valloc(size_t size)
{
    return pfa_allocate_aligned(size, pfa_os_page_size(), CALLER);
}

EXPORTED void *pvalloc(size_t size)
{
    size_t page = pfa_os_page_size();
    return pfa_allocate_aligned(align_up(LESSER(size, PTRDIFF_MAX), page), page, CALLER);
}

EXPORTED size_t malloc_usable_size(void *chunk)
{
    return usable_size_of(chunk);
}
