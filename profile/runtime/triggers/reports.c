/* The outputs of triggered reports, with their sequence numbers and their last errors. */
#include "profile/runtime/triggers/reports.h"

#include "alloc/base/lock.h"
#include "profile/inspect/symbols/symbolize.h"
#include "profile/record/peak.h"
#include "profile/runtime/dump/dump.h"
#include "profile/runtime/options/settings.h"
#include "profile/runtime/triggers/run_log.h"
#include "profile/runtime/triggers/standard_error.h"
#include "profile/runtime/triggers/triggers.h"
#include "profile/support/writer.h"

#include <errno.h>
#include <unistd.h>

enum { LONGEST_VARIABLE = sizeof "PROFALLOC_PEAK_OUTPUT=" };

struct outputs {
    char entry[LONGEST_VARIABLE + VALUE_CAPACITY]; /* in the environment, for descendants */
    char list[VALUE_CAPACITY]; /* the patterns point here, where no program overwrites them */
    struct pattern patterns[MOST_OUTPUTS];
    size_t count;
};

struct progress {
    uint64_t last_number;
    int last_error, last_pruning_error;
    bool are_earlier_peaks_set_aside;
};

/* Constant after the constructor. */
static SPARSE_TABLE struct outputs ordinary_outputs, peak_outputs;

/* What belongs to one process. The lock is the outermost of all, and guards the rest. Fork does
 * not take it, so as not to wait for a report: the child starts afresh. */
static struct {
    struct lock lock;
    int process_id;
    bool has_exited, has_peak_without_lines;
    _Atomic uint64_t recorded_peak;
    struct progress ordinary[MOST_OUTPUTS], peak[MOST_OUTPUTS];
    char path[PATH_MAX];
} state;

static void prepare(struct outputs *outputs, const char *list, enum setting_id id,
                    char **environment)
{
    const char *variable = pfa_settings[id].variable;
    char **home = pfa_environment_find(environment, "HOME");
    if (!pfa_patterns_anchor(list, getpid(), home ? *home + strlen("HOME=") : NULL, outputs->list,
                             sizeof outputs->list)) {
        COMPLAIN(STDERR_FILENO, "ignoring ", variable, "=", list,
                 ": cannot make a full path of it: ", strerrordesc_np(errno));
        return;
    }
    outputs->count = pfa_patterns_split(outputs->list, outputs->patterns);

    /* libc has yet to set `environ`, so setenv would be undone; but an entry can be replaced. */
    char **entry = pfa_environment_find(environment, variable);
    if (entry && strcmp(list, outputs->list) != 0) {
        stpcpy(stpcpy(stpcpy(outputs->entry, variable), "="), outputs->list);
        *entry = outputs->entry;
    }
}

static bool is_pruned(const struct pattern *pattern)
{
    return pfa_options.kept_files != 0 && pattern->is_numbered && pfa_series_is_legible(pattern);
}

static void check_series(void)
{
    bool has_series = false, has_illegible_series = false;
    for (size_t i = 0; i < ordinary_outputs.count; i++) {
        const struct pattern *pattern = &ordinary_outputs.patterns[i];
        has_series |= pattern->is_numbered;
        has_illegible_series |= pattern->is_numbered && !is_pruned(pattern);
    }
    if (pfa_options.kept_files != 0 && (!has_series || has_illegible_series))
        COMPLAIN(STDERR_FILENO, "PROFALLOC_KEEP removes files only of an output with %n in the "
                                "file's name, apart from other digits, as in heap.%p.%n.json");
}

void pfa_reports_prepare(char **environment)
{
    state.process_id = getpid();
    if (pfa_options.output)
        prepare(&ordinary_outputs, pfa_options.output, SETTING_OUTPUT, environment);
    else
        ordinary_outputs.count = pfa_patterns_split("stderr", ordinary_outputs.patterns);
    if (pfa_options.peak_output)
        prepare(&peak_outputs, pfa_options.peak_output, SETTING_PEAK_OUTPUT, environment);
    check_series();
    if (pfa_options.output && pfa_options.skips_exit_report && !pfa_options.signal &&
        !pfa_options.interval)
        COMPLAIN(STDERR_FILENO, "no report will be written: PROFALLOC_REPORT_AT_EXIT is off, and "
                                "there is neither a signal nor an interval");
}

void pfa_reports_after_fork_in_child(void)
{
    memset(&state, 0, sizeof state);
    pfa_is_exiting = false;
    pfa_stream_renew_patience();
    state.process_id = getpid();
    STORE(state.recorded_peak, pfa_peak_bytes());
}

bool pfa_reports_follow_peak(void)
{
    return peak_outputs.count != 0 && !pfa_is_exiting;
}

uint64_t pfa_reports_recorded_peak(void)
{
    return LOAD(state.recorded_peak);
}

/* Numbers that are taken are skipped, so that neither exec nor a restart overwrites a series. */
static bool choose_path(const struct pattern *pattern, uint64_t *number)
{
    if (*number == 0 && is_pruned(pattern))
        *number = pfa_series_last_number(pattern);
    do {
        if (!pfa_pattern_expand(pattern, getpid(), ++*number, state.path, sizeof state.path))
            return false;
    } while (pattern->is_numbered && access(state.path, F_OK) == 0);
    return true;
}

/* `peak` is 0 for an ordinary output. */
static int write_one(const struct profalloc_snapshot *snapshot, const struct pattern *pattern,
                     struct progress *progress, uint64_t peak)
{
    uint64_t number = progress->last_number;
    if (!choose_path(pattern, &number)) {
        state.path[sizeof state.path - 1] = '\0';
        return ENAMETOOLONG;
    }
    if (!snapshot)
        return ENOMEM;
    if (pattern->is_stderr)
        return pfa_dump_to_descriptor(snapshot, pattern->format, pfa_stderr_find());
    int error = 0;
    /* A numbered output replaces no file. */
    if (peak != 0 && !pattern->is_device && !pattern->is_numbered)
        error = pfa_keep_earlier_peaks(&progress->are_earlier_peaks_set_aside, state.path,
                                       pattern->length - pattern->stem_length, peak);
    if (error == 0)
        error = pfa_dump_to_path(snapshot, pattern->format, state.path);
    if (error == 0)
        progress->last_number = number;
    if (error == 0 && !pattern->is_device)
        pfa_run_log_note(RUN_WROTE_REPORT, state.path);
    return error;
}

static void prune(const struct pattern *pattern, struct progress *progress)
{
    int error = pfa_series_prune(pattern, pfa_options.kept_files);
    if (error != 0 && error != progress->last_pruning_error)
        COMPLAIN(pfa_stderr_find(), "cannot remove the files before ", state.path, ": ",
                 strerrordesc_np(error));
    progress->last_pruning_error = error;
}

/* An error that persists is told once, unless someone has just asked for a report by signal. */
static void write_all(const struct profalloc_snapshot *snapshot, const struct outputs *outputs,
                      struct progress *progress, enum occasion occasion, uint64_t peak)
{
    for (size_t i = 0; i < outputs->count; i++) {
        int error = write_one(snapshot, &outputs->patterns[i], &progress[i], peak);
        if (error != 0 && (error != progress[i].last_error || occasion == ON_SIGNAL))
            COMPLAIN(pfa_stderr_find(), "cannot write ", state.path, ": ", strerrordesc_np(error));
        if (error != 0 && occasion == ON_EXIT)
            pfa_run_log_note(RUN_FAILED_REPORT, state.path);
        progress[i].last_error = error;
        /* Also after a failure, which may be that the disk is full of them. */
        if (error != ENOENT && is_pruned(&outputs->patterns[i]))
            prune(&outputs->patterns[i], &progress[i]);
    }
}

static void write_locked(enum occasion occasion)
{
    uint64_t peak = pfa_peak_bytes();
    bool reports_at_exit = pfa_options.output && !pfa_options.skips_exit_report;
    bool wants_ordinary = occasion == ON_EXIT ? reports_at_exit : occasion != ON_PEAK;
    bool wants_peak =
        (occasion == ON_PEAK || occasion == ON_EXIT) && peak_outputs.count != 0 &&
        (peak > LOAD(state.recorded_peak) || (occasion == ON_EXIT && state.has_peak_without_lines));
    if (wants_ordinary || wants_peak) {
        /* A symbolizer takes tens of megabytes, when memory may be about to run out. */
        struct symbol_source symbols = { .detail =
                                             occasion == ON_PEAK ? SYMBOL_NAMES : SYMBOL_LINES };
        const struct profalloc_snapshot *snapshot =
            pfa_own_snapshot_with(&(struct snapshot_wishes){ .symbols = &symbols });
        if (wants_ordinary)
            write_all(snapshot, &ordinary_outputs, state.ordinary, occasion, 0);
        if (wants_peak) {
            write_all(snapshot, &peak_outputs, state.peak, occasion, peak);
            STORE(state.recorded_peak, peak);
            state.has_peak_without_lines = occasion == ON_PEAK;
        }
        profalloc_free_snapshot(snapshot);
    }
    if (occasion == ON_EXIT) {
        pfa_run_log_exit();
        state.has_exited = true;
    }
}

void pfa_reports_write(enum occasion occasion)
{
    /* _Fork and clone run no fork handlers. */
    if (state.process_id != getpid())
        pfa_reports_after_fork_in_child();
    pfa_stream_limit_waits();
    if (occasion == ON_EXIT)
        pfa_is_exiting = true;
    lock_acquire(&state.lock);
    if (!state.has_exited && (occasion == ON_EXIT || !pfa_is_exiting))
        write_locked(occasion);
    pfa_stream_renew_patience();
    lock_release(&state.lock);
}
