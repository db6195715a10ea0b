/* mallocx and its siblings. They use whichever heap malloc uses, since programs mix the two. */
#include "alloc/entry/jemalloc/jemalloc.h"

#include "alloc/base/sparse.h"
#include "alloc/entry/allocator.h"
#include "alloc/entry/own_malloc.h"
#include "alloc/entry/slow_paths.h"

#include <malloc.h>

#define CALLER __builtin_return_address(0)

/* The other flags pick an arena and a cache, and there is only one of each to pick. */
enum { ALIGNMENT_EXPONENT = 0x3f, ZEROED = 0x40 };

static size_t alignment_in(int flags)
{
    return (size_t)1 << (flags & ALIGNMENT_EXPONENT);
}

static void clear_from(char *chunk, size_t offset)
{
    size_t usable = malloc_usable_size(chunk);
    if (offset < usable)
        clear_block(chunk + offset, usable - offset);
}

static void *allocate_from_program(size_t size, int flags)
{
    void *chunk = NULL;
    if (alignment_in(flags) <= sizeof(void *))
        chunk = malloc(size);
    else if (posix_memalign(&chunk, alignment_in(flags), size) != 0)
        return NULL;
    return chunk && flags & ZEROED ? clear_block(chunk, size) : chunk;
}

/* ZEROED covers all that is usable, which is what lets rallocx promise zeros after growth. */
static void *allocate(size_t size, int flags, const void *caller)
{
    void *chunk = !malloc_is_ours() ? allocate_from_program(size, flags)
                  : flags & ZEROED  ? pfa_allocate_zeroed(size, alignment_in(flags), caller)
                                    : pfa_allocate_aligned(size, alignment_in(flags), caller);
    if (chunk && flags & ZEROED)
        clear_from(chunk, size);
    return chunk;
}

void *mallocx(size_t size, int flags)
{
    return allocate(size, flags, CALLER);
}

void dallocx(void *chunk, int flags)
{
    (void)flags;
    free_as_the_program_does(chunk);
}

void sdallocx(void *chunk, size_t size, int flags)
{
    (void)size, (void)flags;
    free_as_the_program_does(chunk);
}

/* realloc keeps only the usual alignment. */
static void *realign(void *chunk, size_t usable, size_t size, int flags, const void *caller)
{
    if (size <= usable && size > usable / 2 && (uintptr_t)chunk % alignment_in(flags) == 0)
        return chunk;
    void *moved = allocate(size, flags, caller);
    if (moved) {
        copy_block(moved, chunk, LESSER(usable, size));
        free_as_the_program_does(chunk);
    }
    return moved;
}

void *rallocx(void *chunk, size_t size, int flags)
{
    size = GREATER(size, 1);
    bool is_ours = malloc_is_ours();
    bool is_aligned = alignment_in(flags) > (is_ours ? MINIMUM_ALIGNMENT : sizeof(void *));
    size_t usable = 0;
    /* A program's own heap may not tell how much there is to keep. */
    if ((is_aligned || flags & ZEROED) && (usable = malloc_usable_size(chunk)) == 0)
        return NULL;
    void *result = is_aligned ? realign(chunk, usable, size, flags, CALLER)
                   : is_ours  ? pfa_reallocate(chunk, size, CALLER)
                              : realloc(chunk, size);
    if (result && flags & ZEROED)
        clear_from(result, LESSER(usable, size));
    return result;
}

/* It may decline to resize, and the caller sees from the result how much room there is. */
size_t xallocx(void *chunk, size_t size, size_t extra, int flags)
{
    (void)size, (void)extra, (void)flags;
    return malloc_usable_size(chunk);
}

size_t sallocx(const void *chunk, int flags)
{
    (void)flags;
    return malloc_usable_size((void *)chunk);
}

size_t nallocx(size_t size, int flags)
{
    size_t alignment = alignment_in(flags);
    if (size >= LARGEST_REQUEST || alignment >= LARGEST_REQUEST)
        return 0;
    /* A guarded chunk has no more than was asked for. */
    return !malloc_is_ours() || guards_are_on() ? size : chunk_size_for(size, alignment);
}
