/* Checks of what the structs' comments promise. A build with -DPFA_DEBUG runs them as it goes. */
#pragma once

#include "alloc/heap/heap.h"

/* Each returns the first invariant that it finds broken, or NULL. The first is for the heap's own
 * thread. Both take time in proportion to the heap. */
const char *pfa_check_heap(struct heap *heap);
const char *pfa_check_segments(void);

/* Checks both often enough to be near the cause, and aborts if either fails. */
void pfa_check_or_abort(struct heap *heap);

static inline void debug_check(struct heap *heap)
{
#ifdef PFA_DEBUG
    pfa_check_or_abort(heap);
#else
    (void)heap;
#endif
}
