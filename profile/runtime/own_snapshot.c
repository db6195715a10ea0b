/* Takes the calling process's snapshot, for the library's reports and for the program. */
#include "profile/runtime/own_snapshot.h"

#include "profile/runtime/interposition.h"

#include <errno.h>

const struct profalloc_snapshot *pfa_own_snapshot(enum snapshot_scope scope)
{
    pfa_explain_if_bypassed();
    return pfa_snapshot_take(scope);
}

const struct profalloc_snapshot *profalloc_take_snapshot(void)
{
    struct report_guard guard = pfa_report_begin();
    const struct profalloc_snapshot *snapshot = pfa_own_snapshot(SNAPSHOT_FULL);
    pfa_report_end(guard);
    if (!snapshot)
        errno = ENOMEM;
    return snapshot;
}
