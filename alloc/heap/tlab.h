/* A thread's bump region (tlab) for one size class: free chunks of one bitmap word, handed out in
 * address order. The whole region is debited from the bytes-until-sample counter when it is
 * filled, and it is cut short before the chunk that will be sampled. So malloc only tests whether
 * it is empty, and sampling costs the fast path nothing. */
#pragma once

#include "alloc/heap/chunk_set.h"
#include "alloc/profiler_hooks.h"

/* Written by its thread alone. */
struct tlab {
    _Alignas(CACHE_LINE) struct chunk_set region; /* its slab is the current one, or NULL */
    char *base;                                   /* the word's first chunk */
    uint32_t chunk_size;
    uint8_t words;    /* of the slab that are in play; the rest are wholly free */
    uint8_t capacity; /* of a region */
    bool ends_at_sample;
    bool left_some; /* the word had more free chunks than the region took */
    struct countdown countdown;
};

_Static_assert(sizeof(struct tlab) == CACHE_LINE, "see pfa_scaled_classes");

/* The thread's regions are at this offset from the empty ones. So a thread with no heap needs no
 * test, even while the loader has yet to give thread-local variables their first values. */
extern INTERNAL THREAD_LOCAL uintptr_t pfa_tlabs_offset;
extern INTERNAL struct tlab pfa_empty_tlabs[SMALL_CLASSES];

FAST_PATH struct tlab *tlab_for(size_t small_size)
{
    uintptr_t tlabs = (uintptr_t)pfa_empty_tlabs + pfa_tlabs_offset;
    COMPUTE_ONCE(tlabs);
    struct tlab *tlab = (void *)(tlabs + scaled_class_of(small_size));
    COMPUTE_ONCE(tlab);
    return tlab;
}

/* Fills the empty region and returns its first chunk, or NULL for want of memory. */
void *pfa_tlab_refill(struct heap *heap, unsigned size_class, size_t size, const void *caller);

/* Returns every region's chunks to their slabs, and forgets the gaps that were drawn. */
void pfa_tlab_reset_all(struct heap *heap);

/* Debits one chunk that comes from no region, and returns whether it is to be sampled. */
static inline bool countdown_expires(struct countdown *countdown, size_t size)
{
    if (countdown->epoch != LOAD(pfa_sampling_epoch.value))
        pfa_profiler_draw_gap(countdown);
    if (size <= countdown->bytes_until_sample) {
        countdown->bytes_until_sample -= size;
        return false;
    }
    countdown->epoch = 0;
    return true;
}
