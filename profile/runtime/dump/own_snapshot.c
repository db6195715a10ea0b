/* Takes the calling process's snapshot, for the library's reports and for the program. */
#include "profile/runtime/dump/dump.h"

#include "profile/inspect/snapshot/snapshot.h"
#include "profile/record/timeline.h"
#include "profile/runtime/interposition.h"

#include <errno.h>

_Atomic uint64_t pfa_last_reported_peak;

const struct profalloc_snapshot *pfa_own_snapshot_with(const struct snapshot_wishes *wishes)
{
    struct target self;
    const char *other_malloc = pfa_explain_if_bypassed();
    pfa_time_origin();
    pfa_open_self(&self);
    const struct profalloc_snapshot *snapshot = pfa_snapshot_of(&self, wishes);
    pfa_arena_free(&self.arena);
    if (snapshot && other_malloc)
        mark_heap_unseen(snapshot, other_malloc);
    if (snapshot && wishes->scope == SNAPSHOT_FULL)
        pfa_last_reported_peak = (uint64_t)(snapshot->total->at_peak.bytes + 0.5);
    return snapshot;
}

const struct profalloc_snapshot *profalloc_take_snapshot(void)
{
    struct own_work guard = pfa_report_begin();
    const struct profalloc_snapshot *snapshot = pfa_own_snapshot(SNAPSHOT_FULL);
    pfa_report_end(guard);
    if (!snapshot)
        errno = ENOMEM;
    return snapshot;
}
