/* Takes a census, and puts a snapshot together from it. */
#include "profile/inspect/snapshot/draft.h"
#include "profile/support/writer.h"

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
    bool is_whole = !snapshot->has_gaps && snapshot->lost_samples == 0;
    snapshot->is_exact = is_whole && !census->sampling.has_estimates;
    snapshot->is_counted = is_whole && census->sampling.has_estimates;
    draft->memory = census->memory;
    snapshot->is_from_core = target->kind == TARGET_CORE;
}

/* So that every format shows such a site without knowing of it. Scrapers tell stacks apart by their
 * addresses, so each size has a made-up one, below any code. */
static struct profalloc_frame *add_unsampled_stack(struct draft *draft, struct site_row *row)
{
    enum { FIRST_ADDRESS = 16 };
    struct {
        struct profalloc_stack stack;
        struct profalloc_frame frame;
        const struct profalloc_frame *frames[1];
        char name[sizeof "[not sampled: 18446744073709551615-byte chunks]"];
    } *made = ARENA_NEW(&draft->arena, __typeof__(*made), 1);
    if (!made)
        return NULL;
    uint64_t size = row->parts->part.chunk_size;
    struct writer out = { .buffer = made->name, .capacity = sizeof made->name };
    write_text(&out, size != 0 ? "[not sampled: " : "[not sampled]");
    if (size != 0) {
        pfa_write_unsigned(&out, size % KIB == 0 ? size / KIB : size);
        write_text(&out, size % KIB == 0 ? " KiB chunks]" : "-byte chunks]");
    }
    made->frame =
        (struct profalloc_frame){ .address = FIRST_ADDRESS + (size != 0 ? 1 + stratum_of(size) : 0),
                                  .function = made->name };
    made->frame.offset = made->frame.address;
    made->frames[0] = &made->frame;
    made->stack = (struct profalloc_stack){ .frames = made->frames,
                                            .frame_count = 1,
                                            .heading = &made->frame,
                                            .origin = &made->frame,
                                            .is_unsampled = true };
    row->site.stack = &made->stack;
    return &made->frame;
}

void pfa_draft_publish(struct draft *draft)
{
    struct profalloc_snapshot *snapshot = &draft->snapshot;
    struct list frames = { (void **)snapshot->frames, snapshot->frame_count,
                           snapshot->frame_count };
    for (size_t i = 0; i < draft->sites.count; i++) {
        struct site_row *row = draft->sites.items[i];
        struct profalloc_frame *frame = row->site.stack ? NULL : add_unsampled_stack(draft, row);
        if (frame) {
            frame->index = frames.count;
            pfa_list_append(&draft->arena, &frames, frame);
        }
    }
    snapshot->total = &draft->total;
    snapshot->memory = &draft->memory;
    PUBLISH_LIST(snapshot, frames, frame_count, frames);
    PUBLISH_LIST(snapshot, sites, site_count, draft->sites);
    PUBLISH_LIST(snapshot, types, type_count, draft->types);
    PUBLISH_LIST(snapshot, threads, thread_count, draft->threads);
}

static void release_estimates(struct draft *draft)
{
    if (!draft->wishes.observer)
        pfa_arena_free(&draft->estimates);
}

/* Returns 0 or an errno. */
static int make(struct draft *draft)
{
    static void (*const steps[])(struct draft *) = {
        describe_process,      pfa_draft_list_owners, want_stacks_of_rows, pfa_draft_add_faults,
        pfa_draft_add_outside, pfa_draft_name_stacks, pfa_draft_gather,    pfa_draft_estimate,
        release_estimates,     pfa_draft_add_moments, pfa_draft_publish,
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
        if (error != 0)
            pfa_arena_free(&draft->estimates);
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
    if (!snapshot)
        return;
    pfa_arena_free(&((struct draft *)snapshot)->estimates);
    pfa_arena_free(&((struct draft *)snapshot)->arena);
}
