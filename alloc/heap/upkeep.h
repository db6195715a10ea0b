/* Periodic work, done a step at a time by whichever threads pass through a slow path. */
#pragma once

#include "alloc/heap/heap.h"

/* A busy thread looks at the clock once in this many slow paths. */
enum { TICKS_PER_UPKEEP = 32 };

/* May empty the thread's tlabs. */
void pfa_upkeep(struct heap *heap);

FAST_PATH void upkeep_tick(struct heap *heap)
{
    if (UNLIKELY(--heap->ticks_until_upkeep <= 0))
        pfa_upkeep(heap);
}

/* Only a burst of frees overflows this often with no slow malloc between. The thread may then go
 * quiet, so its next malloc must look at the clock. */
static inline void upkeep_note_overflow(struct heap *heap)
{
    if (heap->pace != 0 && --heap->ticks_until_upkeep <= -TICKS_PER_UPKEEP) {
        heap->pace = 0;
        pfa_tlab_revoke_all(heap);
    }
}

/* Returns to the system all that it can, now, and says whether there was any. */
bool pfa_return_memory(void);

/* The same, unless even that could not make room for so many bytes: a bad length costs no pause. */
bool pfa_return_memory_for(size_t bytes);
