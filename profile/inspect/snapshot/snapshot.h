/* Takes the snapshot that every report is a pure function of. */
#pragma once

#include "profalloc.h"
#include "profile/record/guard.h"

enum snapshot_scope {
    SNAPSHOT_FULL,
    /* Cheaper: only the live figures of the sites and the total mean anything. */
    SNAPSHOT_LIVE,
};

/* Call between pfa_report_begin and pfa_report_end. Returns NULL for want of memory.
 * Free it with profalloc_free_snapshot. */
const struct profalloc_snapshot *pfa_snapshot_take(enum snapshot_scope scope);
