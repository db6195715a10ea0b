/* The wait is inside malloc, so it makes no system call but futex. It also has a limit, because the
 * waiting thread may hold a lock of libc's or of the loader's that the report needs. */
#include "profile/runtime/triggers/triggers.h"

#include "alloc/base/kernel.h"
#include "alloc/base/lock.h"
#include "alloc/base/os.h"
#include "profile/record/peak.h"
#include "profile/runtime/triggers/reports.h"
#include "profile/support/options.h"

#include <limits.h>
#include <linux/futex.h>

enum {
    /* How far the peak may get ahead of the file. With the peak's own error of 3%, a twentieth
     * leaves the file above 90% of the truth. */
    LEAD_DIVISOR = 20,
    LEAST_LEAD = 512 * KIB,
    LONGEST_WAIT = 2 * NANOSECONDS_PER_SECOND,
};

#define NEVER UINT64_MAX

/* The watcher writes the first two, or the thread that starts it. */
static _Atomic uint64_t threshold = NEVER;
static _Atomic uint32_t report_count; /* a futex */
/* One more than the report_count at which a wait ran out. Nobody waits for that report again. */
static _Atomic uint64_t overdue_report;

bool pfa_peak_alarm_is_due(void)
{
    return pfa_peak_bytes() >= threshold;
}

/* A report that was already under way may be too old, so this can wait for two. But it waits only
 * for its own peak, and not for what others add meanwhile. */
static void await_file(void)
{
    /* A fork handler or a signal handler allocates, and the report would need the same lock. */
    if (pfa_locks_held != 0)
        return;
    uint64_t peak = pfa_peak_bytes(), deadline = pfa_os_time() + LONGEST_WAIT;
    for (;;) {
        uint32_t count = report_count;
        if (peak < threshold || overdue_report == (uint64_t)count + 1)
            return;
        uint64_t now = pfa_os_time();
        if (now >= deadline) {
            overdue_report = (uint64_t)count + 1;
            return;
        }
        struct timespec limit = { .tv_sec = (time_t)((deadline - now) / NANOSECONDS_PER_SECOND),
                                  .tv_nsec = (long)((deadline - now) % NANOSECONDS_PER_SECOND) };
        pfa_report_signal_wake();
        SYSTEM_CALL(futex, (long)&report_count, FUTEX_WAIT_PRIVATE, count, (long)&limit);
    }
}

static void move_threshold(uint64_t bytes)
{
    threshold = bytes;
    pfa_peak_set_alarm(bytes, await_file);
    report_count++;
    SYSTEM_CALL(futex, (long)&report_count, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void pfa_peak_alarm_arm(void)
{
    uint64_t recorded = pfa_reports_recorded_peak();
    uint64_t lead = GREATER(recorded / LEAD_DIVISOR, LEAST_LEAD);
    if (pfa_options.peak_output)
        move_threshold(pfa_reports_follow_peak() ? recorded + lead : NEVER);
}

void pfa_peak_alarm_disarm(void)
{
    if (pfa_options.peak_output)
        move_threshold(NEVER);
}
