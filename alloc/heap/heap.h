/* A thread heap: one thread's tlabs, and the rack that it refills them from. */
#pragma once

#include "alloc/heap/rack.h"
#include "alloc/heap/scratch.h"
#include "alloc/heap/tlab.h"

#include <sys/queue.h>

struct heap {
    /* Written by its thread alone. */
    struct tlab no_class; /* zeros, so it is always full: for units that have no small slab */
    struct tlab tlabs[CLASSES];
    struct rack *rack;
    struct countdown countdown;      /* for chunks above the classes */
    size_t recent_large_bytes;       /* in its tlabs of large classes */
    int64_t unreported, report_step; /* see count.h */
    struct scratch_watch scratch[CLASSES - FIRST_SCRATCH_CLASS];
    int ticks_until_upkeep;
    uint32_t pace; /* about how many allocations it may make between upkeeps; 0 after a burst */
    uint64_t last_upkeep;
    uint64_t last_ageing; /* of its tlabs */
    unsigned next_to_age; /* the class, or CLASSES */

    /* Under the registry's lock. */
    TAILQ_ENTRY(heap) queue;
    int thread_id;
    void *pool_link;
};

_Static_assert(offsetof(struct heap, tlabs) == TLAB_OFFSET(0), "the tables hold these offsets");

/* All zeros until the thread needs a heap, so the fast paths' range checks also test for one. */
extern INTERNAL THREAD_LOCAL struct own_heap {
    struct heap *heap;
    size_t small_size_limit; /* just above LARGEST_SMALL_SIZE */
    size_t window_units;
    uintptr_t window_bias;
} pfa_own;

#define pfa_heap (pfa_own.heap)

FAST_PATH struct tlab *tlab_at(struct heap *heap, size_t offset)
{
    struct tlab *tlab = (void *)((char *)heap + offset);
    COMPUTE_ONCE(tlab);
    return tlab;
}

/* NULL for a class that is not watched. */
static inline struct scratch_watch *scratch_watch_of(struct heap *heap, unsigned size_class)
{
    size_t index = size_class - (unsigned)FIRST_SCRATCH_CLASS;
    return index < COUNT_OF(heap->scratch) ? &heap->scratch[index] : NULL;
}
