/* Periodic work, done by whichever thread passes through a slow path when it is due. */
#pragma once

#include "alloc/heap/heap.h"
#include "alloc/pages/purge.h"

void pfa_upkeep(struct heap *heap);

/* Counts a refill, or a large allocation. */
FAST_PATH bool upkeep_is_due(struct heap *heap)
{
    return (heap->ticks_until_upkeep -= (int)LOAD(pfa_ticks_per_refill.value)) <= 0;
}

static inline void upkeep_tick(struct heap *heap)
{
    if (UNLIKELY(upkeep_is_due(heap)))
        pfa_upkeep(heap);
}

/* Counts a slab that the thread's frees have moved on. The heap may be NULL. */
void pfa_upkeep_note_frees(struct heap *heap);

/* Returns to the system all that it can, now, and says whether there was any. */
bool pfa_return_memory(void);
