/* The fast paths of malloc and free, and the slow paths that the entry points share.
 * `caller` is always the return address of the entry point. Failures set errno to ENOMEM. */
#pragma once

#include "alloc/heap/heap.h"
#include "alloc/slab/arch/arch.h"

void *pfa_allocate(size_t size, const void *caller);
/* `alignment` is a power of two. */
void *pfa_allocate_aligned(size_t size, size_t alignment, const void *caller);
void *pfa_allocate_zeroed(size_t size, size_t alignment, const void *caller);
void *pfa_reallocate(void *chunk, size_t size, const void *caller);

void pfa_free_outside_window(void *chunk);
/* `slab` is what the slab map has for the chunk. */
void pfa_free_unowned(void *chunk, struct slab *slab);
void pfa_free_diverted(void *chunk, struct slab *slab);

/* NULL if the region is empty. */
FAST_PATH void *bump(size_t small_size)
{
    struct tlab *tlab = tlab_for(small_size);
    uint64_t mask = LOAD(tlab->region.mask);
    if (UNLIKELY(mask == 0))
        return NULL;
    char *chunk = tlab->next;
    tlab_set_mask(tlab, mask & (mask - 1));
    ASSUME(chunk != NULL);
    return chunk;
}

FAST_PATH void *allocate_or(size_t size, void *(*slow)(size_t size, const void *caller))
{
    void *chunk = LIKELY(size <= LARGEST_SMALL_SIZE) ? bump(size) : NULL;
    return LIKELY(chunk) ? chunk : slow(size, __builtin_return_address(0));
}

/* The last step of an owner's free. From this store on, the slab may be destroyed. */
FAST_PATH void count_free(struct slab *slab)
{
    uint32_t used = LOAD(slab->used) - 1;
    STORE_RELEASE(slab->used, used); /* Pairs with the acquire in slab_outstanding. */
    if (UNLIKELY(is_now_due(used, slab)))
        pfa_heap_reconsider(slab);
}

FAST_PATH void free_into(void *chunk, struct slab *slab)
{
    if (UNLIKELY(LOAD(slab->owner) != pfa_heap))
        pfa_free_unowned(chunk, slab);
    else if (LIKELY(mark_free(slab, chunk)))
        count_free(slab);
    else
        pfa_free_diverted(chunk, slab);
}

FAST_PATH void deallocate(void *chunk)
{
    struct slab *slab = slab_in_window(window_unit_quickly(chunk));
    if (LIKELY(slab))
        free_into(chunk, slab);
    else if (chunk)
        pfa_free_outside_window(chunk);
}
