/* Turns a census into a draft's parts and threads. */
#include "profile/inspect/snapshot/draft.h"

#include <string.h>

static void add_live(const struct census *census, struct part_row *row, const struct live_sum *sum)
{
    struct profalloc_usage *usage = &row->tally.usage;
    double now = (double)census_elapsed(census, census->now);
    usage->live = sum->live;
    usage->live_since_mark = sum->live_since_mark;
    usage->pinned = sum->pinned;
    usage->smallest_live = sum->smallest;
    usage->largest_live = sum->largest;
    usage->mean_age =
        GREATER(now * sum->live.count - sum->weighted_births, 0) / NANOSECONDS_PER_SECOND;
    usage->oldest_age = GREATER(now - (double)census_elapsed(census, sum->oldest_birth), 0) /
                        NANOSECONDS_PER_SECOND;
}

/* NULL for no tag. */
static const char *keep_tag_name(struct draft *draft, struct map *kept, uint16_t tag)
{
    const char *name = pfa_map_get(&draft->census->tag_names, tag);
    char *copy = pfa_map_get(kept, tag);
    if (name && !copy && (copy = pfa_arena_copy_text(&draft->arena, name, strlen(name))))
        pfa_map_put(&draft->arena, kept, tag, copy);
    return copy;
}

static struct part_row *add_part(struct draft *draft, const struct census_account *entry)
{
    const struct account *account = &entry->account;
    struct part_row *row = ARENA_NEW(&draft->arena, struct part_row, 1);
    if (!row || !pfa_list_append(&draft->arena, &draft->parts, row))
        return NULL;
    row->key = account_key(account);
    row->thread_number = LOAD(account->thread_number);
    if (entry->live)
        add_live(draft->census, row, entry->live);
    pfa_tally_add_history(&row->tally, account, draft->peak);
    if (LOAD(account->reached_peak) != 0 &&
        LOAD(account->reached_peak) >= draft->census->peak.tipped)
        row->reached_peak_at =
            draft->census->peak.time ? draft->census->peak.time : LOAD(account->reached_at);
    if (entry->live && draft->wishes.observer)
        pfa_map_put(&draft->arena, &draft->parts_by_sample,
                    sample_key(entry->address, row->key.stack_id), row);
    return row;
}

static void add_thread(struct draft *draft, const struct thread_identity *identity)
{
    struct thread_row *row = ARENA_NEW(&draft->arena, struct thread_row, 1);
    if (row && pfa_list_append(&draft->arena, &draft->threads, row)) {
        row->identity = *identity;
        if (!pfa_map_get(&draft->census->history.stacks, identity->creation_stack_id))
            row->identity.creation_stack_id = 0;
    }
}

void pfa_draft_gather(struct draft *draft)
{
    const struct census *census = draft->census;
    draft->peak = census->peak.bytes;
    draft->memory = census->memory;
    struct map tag_names = { 0 };
    bool has_summaries = false;
    for (size_t i = 0; i < census->history.accounts.count; i++) {
        struct part_row *row = add_part(draft, census->history.accounts.items[i]);
        if (!row)
            return;
        row->tag_name = keep_tag_name(draft, &tag_names, row->key.tag);
        has_summaries |= row->thread_number == PROFALLOC_THREAD_OTHERS;
    }
    for (size_t i = 0; i < census->history.threads.count; i++)
        add_thread(draft, census->history.threads.items[i]);
    if (has_summaries)
        add_thread(draft, &(struct thread_identity){ .number = PROFALLOC_THREAD_OTHERS,
                                                     .parent_number = PROFALLOC_THREAD_UNKNOWN,
                                                     .has_ended = true });
}

const struct profalloc_part *pfa_snapshot_part_of(const struct profalloc_snapshot *snapshot,
                                                  const struct sample *sample)
{
    return pfa_map_get(&((const struct draft *)snapshot)->parts_by_sample,
                       sample_key((uintptr_t)sample->account, sample->stack_id));
}
