/* A thread's bump region (tlab) for one size class: free chunks of one bitmap word, handed out in
 * address order. The whole region is debited from the bytes-until-sample counter when it is
 * filled, and it is cut short before the chunk that will be sampled. So malloc only tests whether
 * it is empty, and sampling costs the fast path nothing. */
#pragma once

#include "alloc/base/profiler_hooks.h"
#include "alloc/heap/chunk_set.h"
#include "alloc/slab/arch/arch.h"

/* Written by its thread alone. */
struct tlab {
    _Alignas(CACHE_LINE) struct chunk_set region; /* its slab is the current one, or NULL */
    char *base;                                   /* the word's first chunk */
    char *next; /* the mask's lowest chunk, worked out ahead so that malloc returns a mere load */
    uint32_t chunk_size;
    uint8_t words;    /* of the slab that are in play; the rest are wholly free */
    uint8_t capacity; /* of a region */
    bool ends_at_sample;
    bool left_some; /* the word had more free chunks than the region took */
    struct countdown countdown;
};

_Static_assert(sizeof(struct tlab) == CACHE_LINE, "see pfa_class_lookup");

/* The thread's regions are at this offset from the empty ones. So a thread with no heap needs no
 * test, even while the loader has yet to give thread-local variables their first values. */
extern INTERNAL THREAD_LOCAL uintptr_t pfa_tlabs_offset;

FAST_PATH struct tlab *tlab_for(size_t small_size)
{
    const struct class_lookup *lookup = &pfa_class_lookup;
    COMPUTE_ONCE(lookup);
    size_t scaled_class = scaled_class_in(lookup, small_size);
    /* In this order the address needs no second register. */
    __asm__("" : "+r"(scaled_class), "+r"(lookup));
    uintptr_t tlabs = (uintptr_t)lookup->empty_tlabs + pfa_tlabs_offset;
    COMPUTE_ONCE(tlabs);
    struct tlab *tlab = (void *)(tlabs + scaled_class);
    COMPUTE_ONCE(tlab);
    return tlab;
}

FAST_PATH void tlab_set_mask(struct tlab *tlab, uint64_t mask)
{
    tlab->next = tlab->base + (uint32_t)(lowest_bit_or_any(mask) * tlab->chunk_size);
    __builtin_prefetch(tlab->next, true);
    STORE_RELEASE(tlab->region.mask, mask); /* Pairs with the walker's acquire. */
}

/* Fills the empty region and returns its first chunk, or NULL for want of memory. */
void *pfa_tlab_refill(struct heap *heap, unsigned size_class, size_t size, const void *caller);

/* Returns every region's chunks to their slabs. The samples still fall where they would have. */
void pfa_tlab_empty_all(struct heap *heap);

/* The same, but forgets the gaps that were drawn. */
void pfa_tlab_reset_all(struct heap *heap);

/* Debits one chunk that comes from no region, and returns whether it is to be sampled. */
static inline bool countdown_expires(struct countdown *countdown, size_t size)
{
    if (is_stale(countdown))
        pfa_profiler_draw_gap(countdown);
    if (size <= countdown->bytes_until_sample) {
        countdown->bytes_until_sample -= size;
        return false;
    }
    countdown->epoch = 0;
    return true;
}
