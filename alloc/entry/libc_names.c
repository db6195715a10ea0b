/* The entry points under glibc's other names. Each is its own, so that its caller is frame #0. */
#include "alloc/entry/libc_names.h"

#include "alloc/entry/allocator.h"

#include <errno.h>

#define CALLER __builtin_return_address(0)
#define QUOTED(name) #name
/* Makes this library's calls reach its own definition, whichever wins for the program. */
#define BIND_TO_OWN(name) __asm__(".protected " QUOTED(name))

void *__libc_malloc(size_t size)
{
    return allocate_or(size, pfa_allocate);
}

void __libc_free(void *chunk)
{
    deallocate(chunk);
}

void cfree(void *chunk)
{
    deallocate(chunk);
}

void *__libc_calloc(size_t count, size_t size)
{
    return pfa_allocate_zeroed(saturating_product(count, size), 1, CALLER);
}

FAST_PATH void *reallocate(void *chunk, size_t size)
{
    if (chunk && size == 0) {
        deallocate(chunk);
        return NULL;
    }
    return chunk ? pfa_reallocate(chunk, size, CALLER) : allocate_or(size, pfa_allocate);
}

void *__libc_realloc(void *chunk, size_t size)
{
    return reallocate(chunk, size);
}

void *pfa_reallocarray(void *chunk, size_t count, size_t size)
{
    return reallocate(chunk, saturating_product(count, size));
}

void *__libc_memalign(size_t alignment, size_t size)
{
    size_t rounded = alignment <= 1 ? 1 : (size_t)2 << highest_bit(alignment - 1);
    if (rounded != 0)
        return pfa_allocate_aligned(size, rounded, CALLER);
    errno = EINVAL;
    return NULL;
}

int pfa_posix_memalign(void **result, size_t alignment, size_t size)
{
    bool is_valid = is_power_of_two(alignment) && alignment >= sizeof(void *);
    void *chunk = is_valid ? pfa_allocate_aligned(size, alignment, CALLER) : NULL;
    if (chunk)
        *result = chunk;
    return chunk ? 0 : is_valid ? ENOMEM : EINVAL;
}

void *__libc_valloc(size_t size)
{
    return pfa_allocate_aligned(size, pfa_os_page_size(), CALLER);
}

void *__libc_pvalloc(size_t size)
{
    size_t page = pfa_os_page_size();
    return pfa_allocate_aligned(align_up(LESSER(size, PTRDIFF_MAX), page), page, CALLER);
}

BIND_TO_OWN(mallopt);
BIND_TO_OWN(mallinfo);

int __libc_mallopt(int parameter, int value)
{
    return mallopt(parameter, value);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
struct mallinfo __libc_mallinfo(void)
{
    return mallinfo();
}
