/* Adds the memory that is not malloc's to a draft. */
#include "profile/inspect/census/steps.h"
#include "profile/inspect/snapshot/draft.h"

static void add_record(struct record_copy copy, void *context)
{
    struct draft *draft = context;
    const struct mapping_record *record = copy.later;
    if (LOAD(record->generation) == 0)
        return;
    pfa_outside_add_record(&draft->outside, copy.earlier, record);
    pfa_map_put(&draft->census->arena, &draft->census->wanted_stacks, LOAD(record->stack_id),
                draft);
}

void pfa_draft_read_mappings(struct draft *draft)
{
    draft->outside = (struct outside){ .target = draft->target, .arena = &draft->arena };
    if (draft->wishes.scope == SNAPSHOT_FULL)
        pfa_read_records(draft->census, draft->target->root.mappings, FACT_MAPPING,
                         sizeof(struct mapping_record), add_record, draft);
}

void pfa_draft_add_outside(struct draft *draft)
{
    const struct census *census = draft->census;
    struct outside *outside = &draft->outside;
    if (draft->wishes.scope != SNAPSHOT_FULL)
        return;
    for (size_t i = 0; i < census->own_ranges.count; i++)
        pfa_outside_add_own_range(outside, *(struct address_range *)census->own_ranges.items[i]);
    if (draft->target->kind == TARGET_SELF) {
        pfa_ranges_add_blocks(&draft->arena, &outside->own_ranges, &census->arena);
        pfa_ranges_add_blocks(&draft->arena, &outside->own_ranges, &census->history.arena);
        pfa_ranges_add_blocks(&draft->arena, &outside->own_ranges, &census->history.accounts_arena);
        pfa_ranges_add_blocks(&draft->arena, &outside->own_ranges, &census->history.stacks_arena);
        pfa_ranges_add_blocks(&draft->arena, &outside->own_ranges, &census->sums_arena);
    }
    for (size_t i = 0; i < census->history.threads.count; i++) {
        const struct thread_identity *thread = census->history.threads.items[i];
        if (thread->number != 0 && !thread->has_ended && thread->handle != 0)
            pfa_outside_add_thread(outside, thread->handle);
    }
    pfa_outside_sum_sites(outside);
    pfa_outside_split(outside, &draft->memory);
    for (size_t i = 0; i < outside->sites.count; i++) {
        struct mapping_sum *sum = outside->sites.items[i];
        pfa_draft_want_stack(draft, sum->stack_id, &sum->site.stack);
    }
    draft->snapshot.mapping_sites =
        (const struct profalloc_mapping_site *const *)outside->sites.items;
    draft->snapshot.mapping_site_count = outside->sites.count;
}
