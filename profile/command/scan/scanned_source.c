/* The order of a scan's steps. The process stands still only for the census and the survey. */
#include "profile/command/scan/scanned_source.h"

#include "profile/command/attach/open.h"
#include "profile/command/names/ignore.h"
#include "profile/command/query/query.h"
#include "profile/command/scan/analysis.h"
#include "profile/command/scan/process/pointers.h"
#include "profile/command/scan/process/stop.h"
#include "profile/command/scan/resources.h"
#include "profile/runtime/dump/exit_scan.h"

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
        thread->value_count = thread->general_count = REGISTER_COUNT;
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
    const struct exit_scan_request *request = wishes->at_exit;
    scan->stop.is_exiting = request;
    stop_process(&scan->stop, survey->target->process_id, &survey->threads);
    /* Opening the target listed its mappings, but it ran on after that. */
    survey->target->listed = (struct target_mappings){ 0 };
    survey->running_thread_id = scan->stop.first_stopped;
    add_epoll_areas(&survey->areas, survey->running_thread_id);
    if (!request)
        return;
    rewind_to(&survey->threads, &request->exit_caller);
    survey->is_heap_prepared = request->is_heap_prepared;
    survey->inherited = (struct address_range){ request->inherited_start, request->inherited_end };
}

static void analyse(struct scan *scan, const struct profalloc_snapshot *snapshot,
                    struct arena *arena, bool wants_fields)
{
    struct analysis analysis = { .survey = &scan->survey,
                                 .snapshot = snapshot,
                                 .arena = arena,
                                 .wants_fields = wants_fields,
                                 .result = NEW(arena, struct profalloc_scan, 1) };
    analysis.result->stopped_seconds = scan->stopped_seconds;
    analysis.result->has_cleared_chunks = scan->survey.is_heap_prepared;
    walk_from_roots(&analysis);
    count_leaks(&analysis);
    note_unseen(&analysis);
    find_holders(&analysis);
    allocated(analysis.scratch.has_failed ? NULL : analysis.result);
    ((struct profalloc_snapshot *)snapshot)->scan = analysis.result;
    free_array(analysis.roots);
    free_array(analysis.cycle_leaders);
    free_array(analysis.is_ignored);
    pfa_arena_free(&analysis.scratch);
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
        if (wishes->naming)
            name_later(saved, wishes->naming, arena);
        ignore_in_saved(saved, argument);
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
    analyse(&scan, snapshot, arena, wishes->naming || wishes->at_exit);
    free_survey(&scan.survey);
    close_target(scan.survey.target);
    return snapshot;
}
