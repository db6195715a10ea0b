/* Takes the snapshot that every report is a pure function of. */
#pragma once

#include "profalloc.h"

enum snapshot_scope {
    SNAPSHOT_FULL,
    /* Cheaper: only the live figures of the sites and the total mean anything. */
    SNAPSHOT_LIVE,
};

/* Call between pfa_report_begin and pfa_report_end. Returns NULL for want of memory.
 * Free it with profalloc_free_snapshot. */
const struct profalloc_snapshot *pfa_snapshot_take(enum snapshot_scope scope);

struct report_guard {
    int errno_before;
    int cancel_state;
};

/* Between these, the calling thread is not sampled and cannot be cancelled. The end restores
 * errno. They nest. */
struct report_guard pfa_report_begin(void);
void pfa_report_end(struct report_guard guard);
