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

/* Empties the heap of one thread that a fork left behind. Returns false if there is none. */
bool pfa_registry_dispose_of_one_abandoned(void);

void pfa_registry_after_fork_in_child(void);
