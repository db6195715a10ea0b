/* The names that gperftools adds for malloc and its kin. A program that links tcmalloc may give
 * what one returns to free, or the other way round, so they must use the heap that malloc uses.
 * They go by glibc's other names, since a program's own malloc may be a wrapper of these. */
#include "alloc/entry/allocator.h"
#include "alloc/entry/libc_names.h"

/* Weak, because a program that links the archive may have its own. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declaration. */
#define TCMALLOC_NAME(declaration)              \
    EXPORTED __attribute__((weak)) declaration; \
    declaration
/* NOLINTEND(bugprone-macro-parentheses) */

TCMALLOC_NAME(void *tc_malloc(size_t size))
{
    return __libc_malloc(size);
}

TCMALLOC_NAME(void *tc_malloc_skip_new_handler(size_t size))
{
    return __libc_malloc(size);
}

TCMALLOC_NAME(void *tc_calloc(size_t count, size_t size))
{
    return __libc_calloc(count, size);
}

TCMALLOC_NAME(void *tc_realloc(void *chunk, size_t size))
{
    return __libc_realloc(chunk, size);
}

TCMALLOC_NAME(void *tc_memalign(size_t alignment, size_t size))
{
    return __libc_memalign(alignment, size);
}

TCMALLOC_NAME(int tc_posix_memalign(void **result, size_t alignment, size_t size))
{
    return pfa_posix_memalign(result, alignment, size);
}

TCMALLOC_NAME(void *tc_valloc(size_t size))
{
    return __libc_valloc(size);
}

TCMALLOC_NAME(void *tc_pvalloc(size_t size))
{
    return __libc_pvalloc(size);
}

TCMALLOC_NAME(void tc_free(void *chunk))
{
    __libc_free(chunk);
}

TCMALLOC_NAME(void tc_cfree(void *chunk))
{
    __libc_free(chunk);
}

TCMALLOC_NAME(void tc_free_sized(void *chunk, size_t size))
{
    (void)size;
    __libc_free(chunk);
}

TCMALLOC_NAME(size_t tc_malloc_size(void *chunk))
{
    return usable_size_of(chunk);
}
