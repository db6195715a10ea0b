/* The fast paths of malloc and free, and the slow paths that the entry points share.
 * `caller` is always the return address of the entry point. Failures set errno to ENOMEM. */
#pragma once

#include "alloc/heap/heap.h"

void *pfa_allocate(size_t size, const void *caller);
/* `alignment` is a power of two. */
void *pfa_allocate_aligned(size_t size, size_t alignment, const void *caller);
void *pfa_allocate_zeroed(size_t size, size_t alignment, const void *caller);
void *pfa_reallocate(void *chunk, size_t size, const void *caller);
/* Takes any address, and NULL. */
void pfa_free(void *chunk);

/* NULL leaves it to a slow path. */
FAST_PATH void *allocate_small(size_t size)
{
    if (UNLIKELY(size >= pfa_own.small_size_limit))
        return NULL;
    return tlab_take_granted(tlab_at(pfa_heap, tlab_offset_for(size)));
}

FAST_PATH void *allocate_or(size_t size, void *(*slow)(size_t size, const void *caller))
{
    void *chunk = allocate_small(size);
    return LIKELY(chunk) ? chunk : slow(size, __builtin_return_address(0));
}

/* Whether the address is a live small chunk that has no header, as far as is cheap to tell. */
FAST_PATH bool is_plain_chunk(const struct slab *slab, void *_Atomic *top, const void *address)
{
    struct position position = position_in(slab, address);
    return LIKELY(position.is_chunk_start) && LIKELY(!is_diverted(slab, position.index)) &&
           !was_just_freed(top, address);
}

FAST_PATH void deallocate(void *chunk)
{
    size_t unit = ((uintptr_t)chunk + pfa_own.window_bias) >> UNIT_SHIFT;
    if (LIKELY(unit < pfa_own.window_units)) {
        struct tlab *tlab = tlab_at(pfa_heap, PEEK(pfa_window.tlab_offsets[unit]));
        void *_Atomic *top = PEEK(tlab->top);
        if (LIKELY(!is_full(top)) && is_plain_chunk(PEEK(pfa_window.slabs[unit]), top, chunk)) {
            tlab_push(tlab, top, chunk);
            return;
        }
    }
    if (chunk)
        pfa_free(chunk);
}
