/* Fills in the points of the timeline. */
#include "profile/record/timeline.h"

#include "alloc/base/os.h"
#include "profile/record/peak.h"

/* Fine enough to show a program that runs for a few milliseconds. */
enum { FIRST_SPACING = 50000 };

struct lock pfa_timeline_lock;
RANK_LOCK(pfa_timeline_lock, RANK_RECORDS);
_Atomic uint64_t pfa_next_point_time;
SPARSE_TABLE struct timeline pfa_timeline;
_Atomic uint64_t pfa_origin;

uint64_t pfa_time_origin(void)
{
    uint64_t unset = 0;
    if (pfa_origin == 0)
        atomic_compare_exchange_strong(&pfa_origin, &unset, pfa_os_time());
    return pfa_origin;
}

void pfa_timeline_fill(struct timeline *timeline, uint64_t elapsed, uint64_t live)
{
    timeline->spacing = GREATER(timeline->spacing, FIRST_SPACING);
    while (timeline->count * timeline->spacing <= elapsed) {
        timeline->bytes[timeline->count] = live;
        atomic_signal_fence(memory_order_release); /* A stopped process shows no unwritten point. */
        if (++timeline->count == TIMELINE_POINTS) {
            for (size_t i = 0; i < TIMELINE_POINTS / 2; i++)
                timeline->bytes[i] = timeline->bytes[2 * i];
            timeline->spacing *= 2;
            timeline->count /= 2;
        }
    }
}

void pfa_timeline_extend(uint64_t now)
{
    uint64_t origin = pfa_time_origin();
    /* Whoever holds the lock is doing the same. */
    if (lock_try(&pfa_timeline_lock)) {
        pfa_timeline_fill(&pfa_timeline, GREATER(now, origin) - origin, pfa_live_bytes());
        STORE(pfa_next_point_time, origin + pfa_timeline.count * pfa_timeline.spacing);
        lock_release(&pfa_timeline_lock);
    }
}
