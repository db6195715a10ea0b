/* The fast paths of malloc and free, and the slow paths that the entry points share.
 * `caller` is always the return address of the entry point. Failures set errno to ENOMEM. */
#pragma once

#include "alloc/entry/guard/guards.h"

void *pfa_allocate(size_t size, const void *caller);
/* `alignment` is a power of two. */
void *pfa_allocate_aligned(size_t size, size_t alignment, const void *caller);
void *pfa_allocate_zeroed(size_t size, size_t alignment, const void *caller);
void *pfa_reallocate(void *chunk, size_t size, const void *caller);
/* Takes any address but NULL. */
void pfa_free(void *chunk);

/* NULL leaves it to a slow path. */
FAST_PATH void *allocate_small(size_t size)
{
    if (UNLIKELY(size > LARGEST_SMALL_SIZE) || !may_spend_grants())
        return NULL;
    return tlab_take_granted(tlab_at(pfa_heap, tlab_offset_for(size)));
}

FAST_PATH void *allocate_or(size_t size, void *(*slow)(size_t size, const void *caller))
{
    void *chunk = allocate_small(size);
    return LIKELY(chunk) ? chunk : slow(size, __builtin_return_address(0));
}

/* The tlab that a chunk belongs in, if it is out and needs no look at its slab; otherwise NULL. Any
 * leaf will do: the entry of another address has its slab's start too far away. */
FAST_PATH struct tlab *tlab_of_plain(struct heap *heap, const struct leaf *leaf, const void *chunk)
{
    if (UNLIKELY(!heap) || UNLIKELY(!leaf))
        return NULL;
    const struct unit_entry *entry = &leaf->entries[unit_in_leaf(chunk)];
    COMPUTE_ONCE(entry);
    struct tlab *tlab = tlab_at(heap, PEEK(entry->tlab_offset));
    if (UNLIKELY(!starts_chunk(tlab, (uintptr_t)chunk - PEEK(entry->slab_start))) ||
        UNLIKELY(LOAD(entry->diverted) >> ((uintptr_t)chunk >> GRANULE_SHIFT) % 32 & 1))
        return NULL;
    ASSUME(tlab != NULL);
    return tlab;
}

/* A sweep or a destructor visits objects in about the order in which they were made, or in reverse,
 * and so soon reads this chunk's neighbours. Its steps go from slab to slab, which the processor's
 * own prefetcher does not follow. */
FAST_PATH void prefetch_around(const void *chunk)
{
    enum { DISTANCE = 4 * CACHE_LINE };
    __builtin_prefetch((const void *)((uintptr_t)chunk + DISTANCE));
    __builtin_prefetch((const void *)((uintptr_t)chunk - DISTANCE));
}

/* False leaves it to a slow path, as for the commonest double free, which is then named at once. */
FAST_PATH bool deallocate_into(struct tlab *tlab, void *chunk)
{
    stack_slot *top = PEEK(tlab->top);
    if (UNLIKELY(top == tlab->ceiling) || UNLIKELY(PEEK(top[-1]) == chunk))
        return false;
    prefetch_around(chunk);
    tlab_push(tlab, top, chunk);
    return true;
}

FAST_PATH void deallocate(void *chunk)
{
    struct tlab *tlab = tlab_of_plain(pfa_heap, likely_leaf(chunk), chunk);
    if (UNLIKELY(!tlab || !deallocate_into(tlab, chunk)) && chunk)
        pfa_free(chunk);
}

/* 0 for an address that is in no slab. */
FAST_PATH size_t usable_size_of(const void *chunk)
{
    const struct leaf *leaf = leaf_of(chunk);
    if (UNLIKELY(!leaf))
        return 0;
    size_t size_class = PEEK(leaf->entries[unit_in_leaf(chunk)].tlab_offset) / TLAB_SIZE - 1U;
    if (LIKELY(size_class < SMALL_CLASSES))
        return pfa_size_classes[size_class].chunk_size;
    if (is_guarded(chunk))
        return pfa_guarded_size(chunk);
    const struct slab *slab = LOAD(leaf->slabs[unit_in_leaf(chunk)]);
    return slab ? slab_chunk_size(slab) : 0;
}
