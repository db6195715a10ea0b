/* The profile's times: the timeline, the mark, and the clock of the samples. */
#pragma once

#include "alloc/base/base.h"
#include "alloc/base/lock.h"

/* ---- timeline.c ----
 * The live bytes at evenly spaced times. The spacing doubles whenever the points run out. */

enum { TIMELINE_POINTS = 512 };

struct timeline {
    uint64_t spacing; /* in nanoseconds; point i is at the origin plus i times this */
    size_t count;
    uint64_t bytes[TIMELINE_POINTS];
};

extern INTERNAL struct lock pfa_timeline_lock;
extern INTERNAL struct timeline pfa_timeline; /* written under the lock */
extern INTERNAL _Atomic uint64_t pfa_next_point_time;

/* When the profiler first ran, which stands for the start of the process. */
uint64_t pfa_time_origin(void);
extern INTERNAL _Atomic uint64_t pfa_origin; /* the same, or 0 until it is first asked for */

/* Adds the points up to `elapsed` since the origin, to the timeline or to a copy. */
void pfa_timeline_fill(struct timeline *timeline, uint64_t elapsed, uint64_t live);

void pfa_timeline_extend(uint64_t now);

/* Call before the live bytes change: they have stood still since the last point. */
static inline void timeline_advance(uint64_t now)
{
    if (UNLIKELY(now >= LOAD(pfa_next_point_time)))
        pfa_timeline_extend(now);
}

/* ---- mark.c ----
 * The mark: a saved copy of each account's figures, which is the account's baseline. */

/* Written during a reading. */
struct mark {
    _Atomic uint64_t sequence; /* odd while the baselines are being set */
    _Atomic uint64_t time;     /* 0 until a mark is set. Samples born later came after it */
};

extern INTERNAL struct mark pfa_mark;

/* ---- clock.c ----
 * The time of a sample. Reading the system's clock is a fifth of a sample's cost, so a thread that
 * samples often reads it now and then, and counts the processor's ticks in between. */

/* How far, in nanoseconds, this clock may be from pfa_os_time. */
enum { SAMPLE_CLOCK_ERROR = 2000 };

uint64_t pfa_sample_time(void);
