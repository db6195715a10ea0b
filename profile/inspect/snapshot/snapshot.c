/* Puts a snapshot together, and gives its stacks their names. */
#include "profile/inspect/snapshot/draft.h"
#include "profile/inspect/snapshot/process.h"
#include "profile/inspect/symbols/symbolize.h"
#include "profile/record/peak.h"
#include "profile/record/sampler.h"

#include <time.h>
#include <unistd.h>

enum { MOST_STEPS = 6 };

bool pfa_draft_keep_stack(struct draft *draft, uint32_t id)
{
    if (pfa_map_get(&draft->stacks, id))
        return true;
    struct stack *copy = pfa_stack_in_arena(&draft->arena, id);
    return copy && copy->id != 0 && pfa_map_put(&draft->arena, &draft->stacks, id, copy);
}

static void name_stacks(struct draft *draft)
{
    size_t site_count = draft->sites.count, thread_count = draft->threads.count, count = 0;
    struct site_row **sites = (struct site_row **)draft->sites.items;
    struct thread_row **threads = (struct thread_row **)draft->threads.items;
    const struct stack **stacks =
        ARENA_NEW(&draft->arena, const struct stack *, site_count + thread_count);
    if (!stacks)
        return;
    for (size_t i = 0; i < site_count; i++)
        stacks[count++] = pfa_map_get(&draft->stacks, sites[i]->stack_id);
    for (size_t i = 0; i < thread_count; i++) {
        if (threads[i]->identity.creation_stack_id != 0)
            stacks[count++] = pfa_map_get(&draft->stacks, threads[i]->identity.creation_stack_id);
    }
    struct symbolized symbols;
    if (!pfa_symbolize_copies(&draft->arena, stacks, count, SYMBOL_LINES, &symbols)) {
        draft->arena.has_failed = true;
        return;
    }
    for (size_t i = 0; i < site_count; i++)
        sites[i]->site.stack = *symbols.stacks++;
    for (size_t i = 0; i < thread_count; i++) {
        if (threads[i]->identity.creation_stack_id != 0)
            threads[i]->thread.created_at = *symbols.stacks++;
    }
    draft->snapshot.frames = symbols.frames;
    draft->snapshot.frame_count = symbols.frame_count;
    draft->snapshot.modules = symbols.modules;
    draft->snapshot.module_count = symbols.module_count;
}

static void describe_process(struct draft *draft)
{
    struct profalloc_snapshot *snapshot = &draft->snapshot;
    struct timespec date = { 0 };
    clock_gettime(CLOCK_REALTIME, &date);
    snapshot->start_time = (double)date.tv_sec + (double)date.tv_nsec / NANOSECONDS_PER_SECOND -
                           pfa_seconds_since_start(pfa_os_time());
    snapshot->time = pfa_seconds_since_start(draft->now);
    snapshot->process_id = getpid();
    snapshot->peak_process_id = pfa_peak_process_id();
    snapshot->command = pfa_process_command(&draft->arena);
    snapshot->sample_rate = profalloc_get_sample_rate();
    snapshot->has_gaps = pfa_sampling_history.has_gaps;
    snapshot->lost_samples = pfa_sampling_history.lost_samples;
    snapshot->lost_stacks = pfa_sampling_history.lost_stacks;
    snapshot->is_exact = everything_was_sampled() && snapshot->lost_samples == 0;
}

static void publish_rows(struct draft *draft)
{
    struct profalloc_snapshot *snapshot = &draft->snapshot;
    snapshot->total = &draft->total.usage;
    snapshot->memory = &draft->memory;
    snapshot->sites = (const struct profalloc_site *const *)draft->sites.items;
    snapshot->site_count = draft->sites.count;
    snapshot->types = (const struct profalloc_type *const *)draft->types.items;
    snapshot->type_count = draft->types.count;
    snapshot->threads = (const struct profalloc_thread *const *)draft->threads.items;
    snapshot->thread_count = draft->threads.count;
}

const struct profalloc_snapshot *pfa_snapshot_take(enum snapshot_scope scope)
{
    static void (*const steps[][MOST_STEPS + 1])(struct draft *) = {
        [SNAPSHOT_FULL] = { pfa_draft_gather, describe_process, pfa_draft_group,
                            pfa_draft_add_history, name_stacks, publish_rows },
        [SNAPSHOT_LIVE] = { pfa_draft_sum_live_sites, describe_process, name_stacks, publish_rows },
    };
    struct arena arena = { 0 };
    struct draft *draft = ARENA_NEW(&arena, struct draft, 1);
    if (!draft)
        return NULL;
    draft->arena = arena;
    for (size_t i = 0; steps[scope][i] && !draft->arena.has_failed; i++)
        steps[scope][i](draft);
    if (!draft->arena.has_failed)
        return &draft->snapshot;
    pfa_arena_free(&draft->arena);
    return NULL;
}

void profalloc_free_snapshot(const struct profalloc_snapshot *snapshot)
{
    if (snapshot)
        pfa_arena_free(&((struct draft *)snapshot)->arena);
}
