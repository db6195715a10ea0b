/* Sets the triggers up, and is itself the one for exit. */
#include "profile/runtime/triggers/triggers.h"

#include "alloc/base/lock.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/inspect/symbols/tools/tool.h"
#include "profile/runtime/dump/exit_scan.h"
#include "profile/runtime/interposition.h"
#include "profile/runtime/triggers/reports.h"
#include "profile/runtime/triggers/run_log.h"
#include "profile/runtime/triggers/standard_error.h"
#include "profile/support/options.h"
#include "profile/support/writer.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* The lowest priority that programs may use. Its destructors run last. */
enum { LAST_DESTRUCTOR = 101 };

/* Only the thread that runs exit uses these. */
static bool have_destructors_run, is_report_overdue;

static void report_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    is_report_overdue = !have_destructors_run;
    if (is_report_overdue)
        return;
    struct own_work guard = pfa_report_begin();
    pfa_stream_limit_waits();
    pfa_stderr_recover();
    if (pfa_locks_held == 0) {
        pfa_exit_scan_begin(__builtin_return_address(0));
        pfa_reports_write(ON_EXIT);
    } else {
        /* The code that holds the lock will never go on, so a snapshot would wait for ever. */
        COMPLAIN(pfa_stderr_find(),
                 "no report at exit: a signal handler called exit in the middle of malloc");
        pfa_run_log_note(RUN_EXITED, "");
    }
    pfa_report_end(guard);
}

/* The first exit handler runs last, so what destructors free is not taken for a leak. But a static
 * program's libc registers its destructors earlier still, and then the handler goes again. */
__attribute__((destructor(LAST_DESTRUCTOR))) static void note_destructors(void)
{
    have_destructors_run = true;
    if (is_report_overdue)
        on_exit(report_at_exit, NULL);
}

static void after_fork_in_child(void)
{
    struct own_work guard = pfa_report_begin();
    pfa_stderr_after_fork_in_child();
    pfa_reports_after_fork_in_child();
    pfa_watcher_after_fork_in_child();
    pfa_report_end(guard);
}

/* The other module may hold another copy of this library, whose report an empty one must not
 * overwrite. */
static void stand_aside(const char *other)
{
    if (pfa_options.run_log)
        pfa_run_log_note(RUN_STOOD_ASIDE, other);
    else
        COMPLAIN(STDERR_FILENO, "the shared library writes no report: malloc comes from ", other);
}

void pfa_triggers_start(char **environment)
{
    pfa_process_calls_start();
    bool writes_before_exit = pfa_options.signal || pfa_options.interval || pfa_options.peak_output;
    if (!writes_before_exit && !pfa_options.output && !pfa_options.run_log)
        return;
    struct own_work guard = pfa_report_begin();
    pfa_reports_prepare(environment);
    pfa_run_log_start();
    if (pfa_other_malloc) {
        stand_aside(pfa_other_malloc);
    } else {
        if (writes_before_exit || pfa_options.output)
            pfa_stderr_keep();
        if (writes_before_exit)
            pfa_freeze_tool_environment(environment);
        on_exit(report_at_exit, NULL);
        pthread_atfork(NULL, NULL, after_fork_in_child);
        pfa_watcher_start();
    }
    pfa_report_end(guard);
}
