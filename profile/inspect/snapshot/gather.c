/* Walks the chunks and reads the accounts, while other threads go on allocating. */
#include "profile/inspect/snapshot/draft.h"
#include "profile/inspect/snapshot/process.h"
#include "profile/inspect/snapshot/residency.h"
#include "profile/record/history.h"
#include "profile/record/mark.h"
#include "profile/record/peak.h"

struct gathering {
    struct draft *draft;
    struct residency residency;
    struct map parts_by_account;
};

static struct part_row *new_part(struct draft *draft, const struct account *account)
{
    struct part_row *row = ARENA_NEW(&draft->arena, struct part_row, 1);
    if (!row || !pfa_list_append(&draft->arena, &draft->parts, row))
        return NULL;
    row->key = account_key(account);
    row->thread_number = LOAD(account->thread_number);
    pfa_draft_keep_stack(draft, row->key.stack_id);
    return row;
}

static struct part_row *part_for(struct gathering *gathering, const struct account *account)
{
    struct draft *draft = gathering->draft;
    struct part_row *row = pfa_map_get(&gathering->parts_by_account, (uintptr_t)account);
    if (!row && (row = new_part(draft, account)))
        pfa_map_put(&draft->arena, &gathering->parts_by_account, (uintptr_t)account, row);
    return draft->arena.has_failed ? NULL : row;
}

static void add_pinned(struct tally *tally, const struct sample *sample, double bytes)
{
    struct profalloc_amount amount = amount_of_sample(sample);
    amount.bytes = amount.count * bytes;
    amount.bytes_margin = amount.count_margin * bytes * bytes;
    amount_add(&tally->usage.pinned, amount);
}

static int add_slab(const struct slab_view *view, void *context)
{
    struct gathering *gathering = context;
    struct draft *draft = gathering->draft;
    pfa_header_table_prefetch(view->slab);
    struct slab_residency slab = pfa_residency_add_slab(&gathering->residency, view);
    for (size_t i = 0; (i = next_chunk(view, view->sampled, i)) < view->capacity; i++) {
        struct sample sample = pfa_view_header(view, i);
        if (sample.birth == 0 || !reading_sees(sample.account))
            continue;
        struct part_row *row = part_for(gathering, sample.account);
        if (!row)
            return -1;
        pfa_tally_add_live(&row->tally, &sample, draft->now);
        pfa_residency_add_sample(&gathering->residency, view, slab, i, &sample);
        if (slab.pinned_per_survivor > 0)
            add_pinned(&row->tally, &sample, slab.pinned_per_survivor);
    }
    return 0;
}

static int add_account(struct account *account, void *context)
{
    struct gathering *gathering = context;
    if (account->allocated.samples == 0)
        return 0;
    struct part_row *row = part_for(gathering, account);
    if (!row)
        return -1;
    pfa_tally_add_history(&row->tally, account, gathering->draft->peak);
    if (account->reached_peak >= gathering->draft->peak)
        row->reached_peak_at = account->reached_at;
    return 0;
}

static void add_thread(const struct thread_identity *identity, void *context)
{
    struct draft *draft = context;
    struct thread_row *row = ARENA_NEW(&draft->arena, struct thread_row, 1);
    if (row && pfa_list_append(&draft->arena, &draft->threads, row)) {
        row->identity = *identity;
        if (!pfa_draft_keep_stack(draft, identity->creation_stack_id))
            row->identity.creation_stack_id = 0;
    }
}

/* In this order all that is live has been allocated, by a known thread. */
void pfa_draft_gather(struct draft *draft)
{
    struct gathering gathering = { .draft = draft,
                                   .residency.resident = pfa_process_resident_bytes() };
    pfa_reading_begin();
    draft->now = pfa_os_time();
    draft->snapshot.mark_time = pfa_mark_time ? pfa_seconds_since_start(pfa_mark_time) : 0;
    pfa_walk_slabs(WALK_ALL_CHUNKS, add_slab, &gathering);
    draft->peak = pfa_peak_bytes();
    pfa_reading_visit(add_account, &gathering);
    pfa_threads_visit(add_thread, draft);
    pfa_reading_end();

    draft->memory = pfa_residency_finish(&gathering.residency);
    for (size_t i = 0; i < draft->threads.count; i++)
        pfa_process_refresh_thread(&((struct thread_row *)draft->threads.items[i])->identity);
}
