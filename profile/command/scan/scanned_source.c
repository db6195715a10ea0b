/* The order of a scan's steps. The process stands still only for the census and the survey. */
#include "profile/command/scan/scanned_source.h"

#include "profile/command/inspect/inspect.h"
#include "profile/command/scan/analysis.h"
#include "profile/command/scan/array.h"
#include "profile/command/scan/process/epoll.h"
#include "profile/command/scan/process/stop.h"
#include "profile/command/target/open.h"
#include "profile/record/unwind/frame_state.h"
#include "profile/report/text/figures.h"

struct scan {
    struct survey survey; /* first, since the census hands back a pointer to it */
    struct stop stop;
    double stopped_seconds;
};

static void after_census(void *context)
{
    struct scan *scan = context;
    complete_survey(&scan->survey);
    if (scan->survey.target->kind == TARGET_PROCESS)
        scan->stopped_seconds = resume_process(&scan->stop);
    join_heap_parts(scan->survey.heap_parts, &scan->survey.graph, &scan->survey.first_words);
}

/* The thread is the one that is a few frames below. */
static void rewind_to(struct still_threads *threads, const struct frame_state *frame)
{
    enum { DEEPEST_WAIT = 8 * KIB };
    for (size_t i = 0; i < threads->count; i++) {
        struct still_thread *thread = &threads->items[i];
        if (frame->registers[REGISTER_SP] - thread->stack_pointer >= DEEPEST_WAIT)
            continue;
        thread->stack_pointer = frame->registers[REGISTER_SP] + RED_ZONE;
        thread->first_value = threads->value_count;
        thread->value_count = REGISTER_COUNT;
        for (size_t number = 0; number < REGISTER_COUNT; number++)
            *APPEND(threads->values, threads->value_count) = frame->registers[number];
    }
}

static void take_threads(struct scan *scan, const struct scan_wishes *wishes)
{
    struct survey *survey = &scan->survey;
    if (survey->target->kind == TARGET_CORE) {
        add_core_threads(&survey->threads, survey->target);
        return;
    }
    stop_process(&scan->stop, survey->target->process_id, &survey->threads);
    /* Opening the target listed its mappings, but it ran on after that. */
    survey->target->listed = (struct target_mappings){ 0 };
    add_epoll_areas(&survey->areas, survey->target->process_id);
    if (wishes->exit_caller)
        rewind_to(&survey->threads, wishes->exit_caller);
}

static void analyse(struct scan *scan, const struct profalloc_snapshot *snapshot,
                    struct arena *arena)
{
    struct analysis analysis = { .survey = &scan->survey,
                                 .snapshot = snapshot,
                                 .arena = arena,
                                 .result = NEW(arena, struct profalloc_scan, 1) };
    analysis.result->stopped_seconds = scan->stopped_seconds;
    walk_from_roots(&analysis);
    count_leaks(&analysis);
    find_holders(&analysis);
    allocated(analysis.scratch.has_failed ? NULL : analysis.result);
    ((struct profalloc_snapshot *)snapshot)->scan = analysis.result;
    free_array(analysis.roots);
    pfa_arena_free(&analysis.scratch);
}

static void warn_of_gaps(const struct survey *survey, const char *argument, bool has_leaks)
{
    if (survey->target->damaged_records != 0)
        TELL("some of profalloc's records in ", argument,
             " are damaged, so the leaks may be false; look for a stray write in the program");
    if (survey->unread_bytes != 0 && has_leaks)
        TELL(HUMAN_SIZE((double)survey->unread_bytes), " of the writable memory of ", argument,
             " cannot be read, and what only that points to is reported as leaked",
             survey->target->kind == TARGET_CORE
                 ? "; a core leaves out what was never written, but also what has MADV_DONTDUMP"
                 : "");
}

const struct profalloc_snapshot *take_scanned_source(const char *argument, struct arena *arena,
                                                     const struct scan_wishes *wishes)
{
    enum source_kind kind = source_kind_of(argument);
    if (kind == SOURCE_SAVED) {
        const struct profalloc_snapshot *saved = take_source(argument, arena);
        if (!saved->scan)
            GIVE_UP(argument, " was saved without a scan, and has no pointers to follow: give a "
                              "process id or a core, or save it with --leaks");
        return saved;
    }
    struct problem problem;
    struct scan scan = { .survey.target = open_target(argument, &problem) };
    struct census_observer observer = survey_observer(&scan.survey);
    const struct profalloc_snapshot *snapshot = NULL;
    if (scan.survey.target) {
        take_threads(&scan, wishes);
        snapshot = read_target(
            scan.survey.target,
            &(struct snapshot_wishes){ .observer = &observer, .after_census = after_census },
            &problem);
    }
    if (!snapshot)
        GIVE_UP("cannot scan ", kind == SOURCE_PROCESS ? "process " : "", argument, ": ",
                problem.text);
    if (wishes->naming)
        name_later(snapshot, wishes->naming, arena);
    for (size_t i = 0; i < scan.survey.modules.count; i++)
        ((struct loaded_module *)scan.survey.modules.items[i])->naming = wishes->naming;
    analyse(&scan, snapshot, arena);
    warn_of_gaps(&scan.survey, argument, snapshot->scan->unreachable.chunks != 0);
    free_survey(&scan.survey);
    close_target(scan.survey.target);
    return snapshot;
}
