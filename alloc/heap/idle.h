/* Returns the free pages of slabs that are in use, but that nothing is drawn from any more.
 *
 * A refill takes no lock and has no fence. So a slab is first marked, and purged only a good while
 * later, under its heap's lock. A refill clears its chunks' bits and then looks for the mark.
 * Either it sees the mark and waits for the lock, or it came before the mark, and then its stores
 * have long been visible. */
#pragma once

#include "alloc/heap/heap.h"

/* Call once an ageing period. */
void pfa_idle_slabs_purge(void);

void *pfa_idle_slab_wake(struct slab *slab, void *chunk);

/* For a refill, once it has taken its chunks. Returns `chunk`, which makes it a tail call. */
FAST_PATH void *wake_if_idle(struct slab *slab, void *chunk)
{
    atomic_signal_fence(memory_order_seq_cst);
    return UNLIKELY(LOAD(slab->idle_since) != 0) ? pfa_idle_slab_wake(slab, chunk) : chunk;
}
