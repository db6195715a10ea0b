/* Sums the live samples by stack id and nothing else, which is all that the plain profile needs. */
#include "alloc/heap/chunk_walker.h"
#include "profile/inspect/snapshot/draft.h"

/* Small, because a million chunks visit these in no order. */
struct live_sum {
    struct profalloc_amount amount;
    uint32_t stack_id;
};

struct live_sums {
    struct draft *draft;
    struct arena arena; /* their own, to keep them close together */
    struct map by_stack_id;
    struct list all;
};

/* NULL if the stack has gone, and so has the sample that named it; or for want of memory. */
static struct live_sum *sum_for(struct live_sums *sums, uint32_t stack_id)
{
    struct live_sum *sum = pfa_map_get(&sums->by_stack_id, stack_id);
    if (sum || !pfa_draft_keep_stack(sums->draft, stack_id))
        return sum;
    sum = ARENA_NEW(&sums->arena, struct live_sum, 1);
    if (!sum || !pfa_map_put(&sums->arena, &sums->by_stack_id, stack_id, sum) ||
        !pfa_list_append(&sums->arena, &sums->all, sum))
        return NULL;
    sum->stack_id = stack_id;
    return sum;
}

static int sum_by_stack_id(const struct slab_view *view, void *context)
{
    struct live_sums *sums = context;
    pfa_header_table_prefetch(view->slab);
    for (size_t i = 0; (i = next_chunk(view, view->sampled, i)) < view->capacity; i++) {
        struct sample sample = pfa_view_header(view, i);
        struct live_sum *sum = sample.birth != 0 ? sum_for(sums, sample.stack_id) : NULL;
        if (sum)
            amount_add(&sum->amount, amount_of_sample(&sample));
    }
    return sums->arena.has_failed || sums->draft->arena.has_failed;
}

static bool holds_more(const void *a, const void *b, const void *unused)
{
    const struct live_sum *first = a, *second = b;
    (void)unused;
    if (first->amount.bytes != second->amount.bytes)
        return first->amount.bytes > second->amount.bytes;
    return first->stack_id < second->stack_id;
}

static void add_sites(struct draft *draft, const struct list *ranked)
{
    for (size_t i = 0; i < ranked->count; i++) {
        const struct live_sum *sum = ranked->items[i];
        struct site_row *row = ARENA_NEW(&draft->arena, struct site_row, 1);
        if (!row || !pfa_list_append(&draft->arena, &draft->sites, row))
            return;
        row->site = (struct profalloc_site){ .index = i, .usage = &row->tally.usage };
        row->stack_id = sum->stack_id;
        row->tally.usage.live = sum->amount;
        pfa_amount_finish(&row->tally.usage.live);
        amount_add(&draft->total.usage.live, sum->amount);
    }
    pfa_amount_finish(&draft->total.usage.live);
}

void pfa_draft_sum_live_sites(struct draft *draft)
{
    struct live_sums sums = { .draft = draft };
    draft->now = pfa_os_time();
    pfa_walk_slabs(WALK_SAMPLES, sum_by_stack_id, &sums);
    pfa_sort(&sums.arena, sums.all.items, sums.all.count, holds_more, NULL);
    add_sites(draft, &sums.all);
    draft->arena.has_failed |= sums.arena.has_failed;
    pfa_arena_free(&sums.arena);
}
