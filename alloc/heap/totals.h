/* How much memory the allocator has and has handed out, from counters. */
#pragma once

#include "alloc/base/base.h"

/* In usable bytes. */
struct heap_totals {
    size_t in_use;     /* in segments; includes the free chunks in other threads' tlabs */
    size_t active;     /* the slabs and large chunks that hold those */
    size_t mapped;     /* the segments */
    size_t releasable; /* empty slabs and free units that are still resident */
    size_t metadata;   /* handed out for records; not all of it is resident */
    size_t huge_chunks, huge_bytes;
};

/* Takes no lock, and a time that depends neither on the heap's size nor on the threads. */
struct heap_totals pfa_heap_totals(void);
