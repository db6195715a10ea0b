/* A thread heap: one thread's tlabs, and the rack that it refills them from. */
#pragma once

#include "alloc/heap/rack.h"
#include "alloc/heap/tlab.h"

#include <sys/queue.h>

struct heap {
    /* Written by its thread alone. */
    struct tlab no_class; /* zeros, so no chunk starts anywhere: for units that have no class */
    struct tlab tlabs[CLASSES];
    struct rack *rack;
    uint64_t epoch;                  /* of sampling, in which its gaps were drawn */
    struct countdown countdown;      /* for chunks above the classes */
    size_t large_room;               /* of its tlabs of large classes, in bytes */
    int64_t unreported, report_step; /* see count.h */
    int ticks_until_upkeep;
    uint32_t pace; /* about how many allocations it may make between upkeeps; 0 after a burst */
    uint64_t last_upkeep;
    uint64_t last_ageing; /* of its tlabs */
    unsigned next_to_age; /* the class, or CLASSES */
    /* Each so many bytes that it frees, it looks at whether the process is over the idle bound. If
     * so, it sheds: its frees purge the slabs of every class once and, while the process shrinks,
     * those that they thin out. */
    size_t freed_since_look;
    int64_t counted_at_look;
    bool is_shedding;
    uint64_t classes_to_shed; /* a bit for each, until its slabs have been through once */
    /* For chunks to guard. They pass to the heap's next thread, or threads that come and go would
     * each bring a burst of them. */
    struct looks {
        uint32_t left, last_earned;
    } looks;

    /* Other threads write the rest, so it has cache lines of its own. */
    _Alignas(CACHE_LINE) _Atomic uint16_t counted_free[CLASSES]; /* see count.h */
    /* Under the registry's lock. */
    TAILQ_ENTRY(heap) queue;
    int thread_id;
    void *pool_link;
};

_Static_assert(offsetof(struct heap, tlabs) == TLAB_OFFSET(0), "the tables hold these offsets");

/* All zeros until the thread needs a heap. */
extern INTERNAL THREAD_LOCAL struct own_heap {
    struct heap *heap;
    /* The heap's epoch, or 0 while guards or a scan need every malloc to take the slow path. */
    uint64_t fast_epoch;
} pfa_own;

#define pfa_heap (pfa_own.heap)

/* One comparison tests that the thread has a heap, may use its fast path, and has missed no change
 * of the rate. */
FAST_PATH bool may_spend_grants(void)
{
    return LIKELY(pfa_own.fast_epoch == PEEK(pfa_sampling_epoch.value));
}

/* Before a countdown is debited. Gaps have no memory, so to drop them is no bias, unless the change
 * comes during the very call that was to be sampled. Pairs with the increment after a change. */
FAST_PATH void follow_sampling_epoch(struct heap *heap)
{
    uint64_t epoch = LOAD_ACQUIRE(pfa_sampling_epoch.value);
    if (LIKELY(heap->epoch == epoch))
        return;
    pfa_tlab_reset_all(heap);
    heap->epoch = epoch;
    pfa_own.fast_epoch = pfa_own.fast_epoch != 0 ? epoch : 0;
}

FAST_PATH struct tlab *tlab_at(struct heap *heap, size_t offset)
{
    struct tlab *tlab = (void *)((char *)heap + offset);
    COMPUTE_ONCE(tlab);
    return tlab;
}
