/* Walks the chunks and reads the accounts, while other threads go on allocating. */
#include "profile/inspect/snapshot/draft.h"
#include "profile/inspect/snapshot/process.h"
#include "profile/inspect/snapshot/residency.h"
#include "profile/record/mark.h"
#include "profile/record/peak.h"

struct gathering {
    struct draft *draft;
    struct residency residency;
};

static struct part_row *new_part(struct draft *draft, struct account *account)
{
    struct part_row *row = ARENA_NEW(&draft->arena, struct part_row, 1);
    if (!row || !pfa_list_append(&draft->arena, &draft->parts, row))
        return NULL;
    row->account = account;
    row->key = account_key(account);
    row->thread_number = LOAD(account->thread_number);
    return row;
}

static struct part_row *part_for(struct draft *draft, struct account *account)
{
    if (!account->scratch)
        account->scratch = new_part(draft, account);
    return account->scratch;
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
        if (sample.birth == 0)
            continue;
        struct part_row *row = part_for(draft, sample.account);
        if (!row)
            return -1;
        pfa_tally_add_live(&row->tally, &sample, draft->now);
        pfa_residency_add_sample(&gathering->residency, view, slab, i, &sample);
        if (slab.pinned_per_survivor > 0)
            add_pinned(&row->tally, &sample, slab.pinned_per_survivor);
    }
    return 0;
}

static void add_thread(const struct thread_identity *identity, const struct ledger *ledger,
                       void *context)
{
    struct draft *draft = context;
    struct thread_row *row = ARENA_NEW(&draft->arena, struct thread_row, 1);
    if (row && pfa_list_append(&draft->arena, &draft->threads, row)) {
        row->identity = *identity;
        row->first_account = ledger->first;
    }
}

static void add_accounts(struct draft *draft, struct account *account)
{
    for (; account && !draft->arena.has_failed; account = account->next) {
        struct part_row *row = account->allocated.samples != 0 ? part_for(draft, account) : NULL;
        if (!row)
            continue;
        pfa_tally_add_history(&row->tally, account, draft->peak);
        if (account->reached_peak >= draft->peak)
            row->reached_peak_at = account->reached_at;
    }
}

/* The chunks come first, so that all that is live has been allocated, by a known thread. */
void pfa_draft_gather(struct draft *draft)
{
    struct gathering gathering = { draft, { .resident = pfa_process_resident_bytes() } };
    lock_acquire(&pfa_accounts_lock);
    draft->now = pfa_os_time();
    draft->snapshot.mark_time = pfa_mark_time ? pfa_seconds_since_start(pfa_mark_time) : 0;
    pfa_walk_slabs(WALK_ALL_CHUNKS, add_slab, &gathering);
    pfa_threads_visit(add_thread, draft);
    draft->peak = pfa_peak_bytes();
    for (size_t i = 0; i < draft->threads.count; i++)
        add_accounts(draft, ((struct thread_row *)draft->threads.items[i])->first_account);
    for (size_t i = 0; i < draft->parts.count; i++)
        ((struct part_row *)draft->parts.items[i])->account->scratch = NULL;
    lock_release(&pfa_accounts_lock);

    draft->memory = pfa_residency_finish(&gathering.residency);
    for (size_t i = 0; i < draft->threads.count; i++)
        pfa_process_refresh_thread(&((struct thread_row *)draft->threads.items[i])->identity);
}
