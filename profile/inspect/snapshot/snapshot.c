/* Takes a census, and puts a snapshot together from it. */
#include "profile/inspect/snapshot/draft.h"

#include <errno.h>
#include <string.h>

void pfa_draft_want_stack(struct draft *draft, uint32_t id, const struct profalloc_stack **stack)
{
    struct stack_slot *slot = ARENA_NEW(&draft->arena, struct stack_slot, 1);
    if (!slot || !pfa_list_append(&draft->arena, &draft->stack_slots, slot))
        return;
    *slot = (struct stack_slot){ id, stack };
    if (!pfa_map_get(&draft->census->history.stacks, id))
        pfa_map_put(&draft->census->arena, &draft->census->wanted_stacks, id, slot);
}

static void want_stacks_of_rows(struct draft *draft)
{
    for (size_t i = 0; i < draft->sites.count; i++) {
        struct site_row *row = draft->sites.items[i];
        pfa_draft_want_stack(draft, row->stack_id, &row->site.stack);
    }
    for (size_t i = 0; i < draft->threads.count; i++) {
        struct thread_row *row = draft->threads.items[i];
        if (row->identity.creation_stack_id != 0)
            pfa_draft_want_stack(draft, row->identity.creation_stack_id, &row->thread.created_at);
    }
}

static void describe_process(struct draft *draft)
{
    struct profalloc_snapshot *snapshot = &draft->snapshot;
    const struct census *census = draft->census;
    const struct target *target = draft->target;
    snapshot->start_time = (double)census->start_date / NANOSECONDS_PER_SECOND;
    snapshot->time = seconds_since_start(draft, census->now);
    snapshot->mark_time = seconds_since_start(draft, census->mark_time);
    snapshot->process_id = target->process_id;
    bool is_own_peak = census->peak.process_id == target->root.process_id;
    snapshot->peak_process_id = is_own_peak ? target->process_id : census->peak.process_id;
    snapshot->command =
        pfa_arena_copy_text(&draft->arena, census->command, strlen(census->command));
    snapshot->sample_rate = census->sample_rate;
    snapshot->has_gaps = census->sampling.has_gaps;
    snapshot->lost_samples = census->sampling.lost_samples;
    snapshot->lost_stacks = census->sampling.lost_stacks;
    snapshot->is_exact =
        !census->sampling.has_estimates && !snapshot->has_gaps && snapshot->lost_samples == 0;
    snapshot->is_from_core = target->kind == TARGET_CORE;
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

/* Returns 0 or an errno. */
static int make(struct draft *draft)
{
    static void (*const steps[])(struct draft *) = {
        pfa_draft_gather,    describe_process,      pfa_draft_group,       pfa_draft_add_history,
        want_stacks_of_rows, pfa_draft_add_outside, pfa_draft_name_stacks, publish_rows,
    };
    const struct snapshot_wishes *wishes = &draft->wishes;
    if (wishes->stack)
        pfa_draft_want_stack(draft, wishes->stack_id, wishes->stack);
    pfa_draft_read_mappings(draft);
    if (!pfa_census_take(draft->census))
        return draft->census->arena.has_failed ? ENOMEM : EIO;
    if (wishes->after_census)
        wishes->after_census(wishes->observer->context);
    for (size_t i = 0; i < COUNT_OF(steps) && !draft->arena.has_failed; i++)
        steps[i](draft);
    return draft->arena.has_failed ? ENOMEM : 0;
}

const struct profalloc_snapshot *pfa_snapshot_of(struct target *target,
                                                 const struct snapshot_wishes *wishes)
{
    struct arena arena = { 0 };
    struct draft *draft = ARENA_NEW(&arena, struct draft, 1);
    struct census *census = ARENA_NEW(&arena, struct census, 1);
    int error = ENOMEM;
    if (draft && census) {
        draft->arena = arena;
        draft->target = census->target = target;
        draft->census = census;
        draft->wishes = wishes ? *wishes : (struct snapshot_wishes){ 0 };
        census->scope = draft->wishes.scope;
        census->observer = draft->wishes.observer;
        error = make(draft);
        pfa_census_free(census);
        arena = draft->arena;
    }
    if (error == 0)
        return &draft->snapshot;
    pfa_arena_free(&arena);
    errno = error;
    return NULL;
}

void profalloc_free_snapshot(const struct profalloc_snapshot *snapshot)
{
    if (snapshot)
        pfa_arena_free(&((struct draft *)snapshot)->arena);
}
