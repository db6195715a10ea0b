/* Periodic work, done a step at a time by whichever threads pass through a slow path. It purges, so
 * every function here has the conditions of pages/release.h. It passes over what another thread has
 * locked, since that thread may have a lower priority, and not run for a long time. */
#pragma once

#include "alloc/heap/heap.h"

/* A busy thread looks at the clock once in this many slow paths, or times FEW_GRANTS. */
enum { TICKS_PER_UPKEEP = 32 };

/* May empty the thread's tlabs. */
void pfa_upkeep(struct heap *heap);

FAST_PATH void upkeep_tick(struct heap *heap)
{
    if (UNLIKELY(--heap->ticks_until_upkeep <= 0))
        pfa_upkeep(heap);
}

/* The last thing that a free does if it has sent `bytes` of a class back to the racks or beyond.
 * The heap may be NULL. */
void pfa_upkeep_after_return(struct heap *heap, unsigned size_class, size_t bytes);

void pfa_upkeep_after_fork_in_child(void);

/* Returns to the system all that it can, now, and says whether there was any. */
bool pfa_return_memory(void);

/* The same, unless even that could not make room for so many bytes: a bad length costs no pause. */
bool pfa_return_memory_for(size_t bytes);

/* ---- idle.c ----
 * Returns the free pages of slabs that have survivors, but that nothing is drawn from any more. */

/* The resident bytes of the small slabs that no chunk that is out takes up, less those that a purge
 * has had to leave. A fragmented heap would otherwise be purged for ever. Reads every rack. */
size_t pfa_idle_unused_bytes(void);

/* Makes one of the class's partial slabs idle, and purges its free pages unless they are few.
 * Returns the unused bytes that it had, a page at least; or 0 if none has gone undrawn for
 * `sweeps`. Call it under the rack's lock, which it releases, and under the conditions of
 * pages/release.h. */
size_t pfa_idle_purge_one(struct rack *rack, unsigned size_class, uint32_t sweeps);
