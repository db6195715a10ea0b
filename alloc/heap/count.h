/* Counts the usable bytes that are live, for the profiler's peak. The fast paths count nothing: a
 * tlab is recounted whenever it trades with a rack, and a thread reports its sum in steps. */
#pragma once

#include "alloc/heap/heap.h"

void pfa_count_report(struct heap *heap, bool may_be_peak);

/* The thread's heap may be NULL. */
static inline void count_fall(struct heap *heap, size_t bytes)
{
    if (!heap)
        pfa_profiler_count(-(int64_t)bytes, false);
    else if (UNLIKELY((heap->unreported -= (int64_t)bytes) < -heap->report_step))
        pfa_count_report(heap, false);
}

/* The last thing that an allocation does, so that the peak's sites include it. */
static inline void count_rise(struct heap *heap, size_t bytes)
{
    if (UNLIKELY((heap->unreported += (int64_t)bytes) > heap->report_step))
        pfa_count_report(heap, true);
}
