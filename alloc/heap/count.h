/* Counts the usable bytes that are live, for the profiler's peak. The fast paths count nothing:
 *
 *     the count + all heaps' `unreported` = bytes out of the racks - all tlabs' `counted_free`
 *
 * `counted_free` is how many chunks the tlab held when someone last looked. Its thread looks
 * whenever it trades with a rack, and as it uses those chunks up. But a thread may free a thousand
 * chunks into its stacks and go to sleep, and they would then count as live. So whoever is about to
 * make a new peak first looks at every tlab. In chunks, with one thread:
 *
 *                                out of the racks  counted_free  counted as live  truly live
 *     it draws 64                       64              64              0              0
 *     it allocates 50, and looks        64              14             50             50
 *     it frees 40, and sleeps           64              14             50             10
 *     another thread looks              64              54             10             10 */
#pragma once

#include "alloc/heap/heap.h"

/* Adds the heap's `unreported` to the count, and sets how much may gather before the next time. */
void pfa_count_report(struct heap *heap, bool may_be_peak);

void pfa_count_after_fork_in_child(void);

/* What the count lacks: the heaps' stale looks, as a change in bytes. Reads every heap, under no
 * lock.
 */
int64_t pfa_count_correction(void);

/* How many chunks it holds. If its thread is moving the stack or the region, that part is left out.
 */
FAST_PATH size_t held_in(const struct tlab *tlab, size_t size_class)
{
    size_t recent = tlab_recent_count(tlab);
    uintptr_t length = (uintptr_t)LOAD(tlab->end) - (uintptr_t)LOAD(tlab->next);
    size_t in_region =
        size_class < SMALL_CLASSES
            ? (size_t)((__uint128_t)length * pfa_size_classes[size_class].multiplier >> 64)
            : 0;
    return (recent <= MOST_RECENT ? recent : 0) + (in_region <= CHUNKS_PER_WORD ? in_region : 0);
}

/* Looks at any thread's tlab, and returns the change in live chunks. With the exchange, the sum
 * holds whoever else is looking. */
FAST_PATH int64_t recount(struct heap *heap, size_t size_class, size_t held)
{
    if (LOAD(heap->counted_free[size_class]) == held)
        return 0;
    return atomic_exchange(&heap->counted_free[size_class], (uint16_t)held) - (int64_t)held;
}

/* A change that makes no peak. The thread's heap may be NULL. */
static inline void count_change(struct heap *heap, int64_t bytes)
{
    if (!heap)
        pfa_profiler_count(bytes, false);
    else if (UNLIKELY((heap->unreported += bytes) < -heap->report_step))
        pfa_count_report(heap, false);
}

/* After the tlab has drawn chunks from a rack, or returned some. */
static inline void count_trade(struct heap *heap, struct tlab *tlab, int64_t drawn)
{
    int64_t change = drawn + recount(heap, tlab->size_class, held_in(tlab, tlab->size_class));
    count_change(heap, change * tlab->chunk_size);
}

/* Only a rise is counted here, so a stack that goes up and down soon stops changing the count. */
static inline void count_use_of_tlab(struct heap *heap, struct tlab *tlab)
{
    size_t held = held_in(tlab, tlab->size_class);
    if (held < LOAD(heap->counted_free[tlab->size_class]))
        heap->unreported += recount(heap, tlab->size_class, held) * tlab->chunk_size;
}

/* The last thing that an allocation does, so that the peak's sites include it. */
static inline void count_rise(struct heap *heap)
{
    if (UNLIKELY(heap->unreported > heap->report_step))
        pfa_count_report(heap, true);
}

/* ---- totals.c ----
 * How much memory the allocator has and has handed out, from the racks' counters. */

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
