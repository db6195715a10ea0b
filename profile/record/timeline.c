/* Fills in the points of the timeline. */
#include "profile/record/timeline.h"

#include "alloc/base/os.h"
#include "profile/record/peak.h"

/* Fine enough to show a program that runs for a few milliseconds. */
enum { FIRST_SPACING = 50000 };

struct lock pfa_timeline_lock;
RANK_LOCK(pfa_timeline_lock, RANK_RECORDS);
_Atomic uint64_t pfa_next_point_time;
static SPARSE_TABLE struct timeline timeline; /* under the lock */

uint64_t pfa_time_origin(void)
{
    static _Atomic uint64_t origin;
    uint64_t unset = 0;
    if (origin == 0)
        atomic_compare_exchange_strong(&origin, &unset, pfa_os_time());
    return origin;
}

static void extend_locked(uint64_t origin, uint64_t now)
{
    uint64_t live = pfa_live_bytes();
    timeline.spacing = GREATER(timeline.spacing, FIRST_SPACING);
    while (origin + timeline.count * timeline.spacing <= now) {
        timeline.bytes[timeline.count++] = live;
        if (timeline.count == TIMELINE_POINTS) {
            timeline.count /= 2;
            timeline.spacing *= 2;
            for (size_t i = 0; i < timeline.count; i++)
                timeline.bytes[i] = timeline.bytes[2 * i];
        }
    }
    STORE(pfa_next_point_time, origin + timeline.count * timeline.spacing);
}

void pfa_timeline_extend(uint64_t now)
{
    uint64_t origin = pfa_time_origin();
    /* Whoever holds the lock is doing the same. */
    if (lock_try(&pfa_timeline_lock)) {
        extend_locked(origin, now);
        lock_release(&pfa_timeline_lock);
    }
}

void pfa_timeline_copy(struct timeline *copy, uint64_t now)
{
    uint64_t origin = pfa_time_origin();
    lock_acquire(&pfa_timeline_lock);
    extend_locked(origin, now);
    *copy = timeline;
    lock_release(&pfa_timeline_lock);
}
