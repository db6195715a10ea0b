/* Sums the live samples by stack id and nothing else, which is all that the plain profile needs. */
#include "alloc/heap/chunk_walker.h"
#include "profile/inspect/snapshot/draft.h"
#include "profile/record/unwind/stack_depot.h"

/* Dense and small, because a million chunks visit these in no order. */
struct live_sums {
    uint32_t count;
    struct profalloc_amount *by_stack_id;
};

static int sum_by_stack_id(const struct slab_view *view, void *context)
{
    const struct live_sums *sums = context;
    pfa_header_table_prefetch(view->slab);
    for (size_t i = 0; (i = next_chunk(view, view->sampled, i)) < view->capacity; i++) {
        struct sample sample = pfa_view_header(view, i);
        /* A newer stack's chunk is newer than the walk. */
        if (sample.birth != 0 && sample.stack_id < sums->count)
            amount_add(&sums->by_stack_id[sample.stack_id], amount_of_sample(&sample));
    }
    return 0;
}

static bool holds_more(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct profalloc_amount *)a)->bytes >
           ((const struct profalloc_amount *)b)->bytes;
}

void pfa_draft_sum_live_sites(struct draft *draft)
{
    struct arena *arena = &draft->arena;
    struct live_sums sums = { .count = pfa_next_stack_id() };
    sums.by_stack_id = ARENA_NEW(arena, struct profalloc_amount, sums.count);
    if (!sums.by_stack_id)
        return;
    draft->now = pfa_os_time();
    pfa_walk_slabs(WALK_SAMPLES, sum_by_stack_id, &sums);

    struct list ranked = { 0 };
    for (uint32_t id = 0; id < sums.count; id++) {
        if (sums.by_stack_id[id].samples != 0)
            pfa_list_append(arena, &ranked, &sums.by_stack_id[id]);
    }
    pfa_sort(arena, ranked.items, ranked.count, holds_more, NULL);
    for (size_t i = 0; i < ranked.count; i++) {
        const struct profalloc_amount *sum = ranked.items[i];
        struct site_row *row = ARENA_NEW(arena, struct site_row, 1);
        if (!row || !pfa_list_append(arena, &draft->sites, row))
            return;
        row->site = (struct profalloc_site){ .index = i, .usage = &row->tally.usage };
        row->stack_id = (uint32_t)(sum - sums.by_stack_id);
        row->tally.usage.live = *sum;
        pfa_amount_finish(&row->tally.usage.live);
        amount_add(&draft->total.usage.live, *sum);
    }
    pfa_amount_finish(&draft->total.usage.live);
}
