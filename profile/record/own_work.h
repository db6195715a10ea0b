/* Keeps the work of a report out of the profile, and out of the way of its host. */
#pragma once

struct own_work {
    int errno_before;
    int cancel_state;
};

/* Between these, the calling thread is not sampled and cannot be cancelled. The end restores
 * errno. They nest. */
struct own_work pfa_report_begin(void);
void pfa_report_end(struct own_work guard);
