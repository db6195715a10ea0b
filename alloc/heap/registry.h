/* Gives each thread a heap, and takes it back when the thread ends or a fork leaves it behind. */
#pragma once

#include "alloc/heap/heap.h"

/* Visiting it finds every heap, and empty ones besides. */
extern INTERNAL struct pool pfa_heap_pool;
extern INTERNAL _Atomic size_t pfa_attached_heaps;

/* Runs once, in the library's constructor. malloc may come earlier. */
void pfa_registry_start(void);

/* Sets pfa_heap and returns it. It stays NULL for want of memory. */
struct heap *pfa_heap_attach(void);

/* The same, but a thread that is ending gets none: nothing might come to take it back. */
struct heap *pfa_heap_attach_for_free(void);

/* Has pfa_profiler_thread_ends called even if this thread never allocates. May call malloc. */
void pfa_watch_thread_end(void);

/* A heap has no owner if its thread has ended, or a fork has left it behind. The second function
 * disposes of one, and returns false if there is none. */
bool pfa_registry_has_ownerless(void);
bool pfa_registry_dispose_of_one_ownerless(void);

/* Visits up to `count` attached heaps, in turn from call to call, under the registry's lock.
 * Returns how many of the count are done: none if another thread has the lock, and all if it ran
 * out of heaps.
 */
size_t pfa_registry_visit_next(size_t count, void (*visit)(struct heap *, void *), void *context);

/* For a process that is to be scanned for leaks, before it starts a thread. From then on each chunk
 * is cleared, so that no stale pointer hides a leak, and has a spare byte, so that a pointer to a
 * request's end is never one to the next chunk. Every call then takes a slow path. */
void pfa_prepare_heap_for_scan(void);
extern INTERNAL bool pfa_heap_is_prepared_for_scan;

void pfa_registry_after_fork_in_child(void);
