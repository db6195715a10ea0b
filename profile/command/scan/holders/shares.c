/* Splits each listed holder among the sites that allocated it. The estimator does that, from the
 * holder's count of chunks of each size and from its samples. */
#include "profile/command/scan/holders/holders.h"
#include "profile/inspect/snapshot/estimator.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/record/amount.h"

enum { MOST_SHARES = 12 };

/* A chunk belongs to a dozen holders, one within another. So that the work and the memory do not
 * grow with both, alike chunks are summed first: those of one size in one innermost holder. */
struct batch {
    struct group *group;
    uint64_t chunk_size;
    const struct profalloc_site *site; /* NULL in the batch that counts the chunks */
    int64_t chunks;
    struct profalloc_amount samples;
};

struct splitting {
    struct holder_search *search;
    struct arena arena;
    struct map batches_by_key;
    struct list batches;
    struct list shares; /* of the holder that is being split */
};

static struct batch *batch_of(struct splitting *splitting, uint32_t chunk,
                              const struct profalloc_site *site)
{
    struct group *group = group_of_chunk(splitting->search, chunk);
    while (!group->holder)
        group = group->parent;
    uint64_t size = size_of_chunk(splitting->search->chunks, chunk);
    uint64_t key = hash_word(hash_word(group->number) + size) + (uintptr_t)site;
    struct batch *batch =
        item_for(&splitting->arena, &splitting->batches_by_key, key, sizeof *batch);
    if (!batch->group) {
        *batch = (struct batch){ .group = group, .chunk_size = size, .site = site };
        append(&splitting->arena, &splitting->batches, batch);
    }
    return batch;
}

static void fill_batches(struct splitting *splitting)
{
    const struct holder_search *search = splitting->search;
    const struct survey *survey = search->analysis->survey;
    for (uint32_t chunk = 0; chunk < search->chunks->count; chunk++) {
        if (group_of_chunk(search, chunk))
            batch_of(splitting, chunk, NULL)->chunks++;
    }
    for (size_t i = 0; i < survey->sample_count; i++) {
        const struct located_sample *at = &survey->samples[i];
        const struct profalloc_part *part =
            pfa_snapshot_part_of(search->analysis->snapshot, &at->sample);
        if (part && group_of_chunk(search, at->chunk))
            amount_add(&batch_of(splitting, at->chunk, part->site)->samples,
                       amount_of_sample(&at->sample));
    }
}

static void add_batch(struct population *population, const struct batch *batch)
{
    struct stratum *stratum =
        allocated(pfa_population_count(population, batch->chunk_size, batch->chunks));
    if (batch->site)
        pfa_stratum_add(population, stratum,
                        (struct portion){ .owner = (void *)batch->site,
                                          .plain = batch->samples,
                                          .chunk_size = (double)batch->chunk_size });
}

/* What no sample stands for is the rest of the holder, and has no share. */
static void take_share(void *site, struct profalloc_amount amount, void *context)
{
    struct splitting *splitting = context;
    if (!site)
        return;
    struct holder_share *share = NEW(&splitting->arena, struct holder_share, 1);
    *share = (struct holder_share){ site, amount };
    append(&splitting->arena, &splitting->shares, share);
}

static bool share_is_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct holder_share *)a)->amount.bytes >
           ((const struct holder_share *)b)->amount.bytes;
}

static void publish_shares(struct splitting *splitting, struct holder *holder)
{
    struct arena *arena = splitting->search->analysis->arena;
    struct list *all = &splitting->shares;
    pfa_sort(&splitting->arena, all->items, all->count, share_is_before, NULL);
    size_t count = LESSER(all->count, MOST_SHARES);
    struct holder_share *copies = NEW(arena, struct holder_share, count);
    const struct holder_share **shares = NEW(arena, const struct holder_share *, count);
    for (size_t i = 0; i < count; i++) {
        copies[i] = *(const struct holder_share *)all->items[i];
        shares[i] = &copies[i];
    }
    holder->shares = shares;
    holder->share_count = count;
    all->count = 0;
}

void split_by_site(struct holder_search *search)
{
    struct splitting splitting = { .search = search };
    struct population *populations = NEW(&splitting.arena, struct population, search->groups.count);
    for (size_t i = 0; i < search->groups.count; i++)
        populations[i] = (struct population){ .arena = &splitting.arena,
                                              .rate = search->analysis->snapshot->sample_rate };
    fill_batches(&splitting);
    for (size_t i = 0; i < splitting.batches.count; i++) {
        const struct batch *batch = splitting.batches.items[i];
        for (const struct group *group = batch->group; group->parent; group = group->parent)
            add_batch(&populations[group->number], batch);
    }
    for (size_t i = 1; i < search->groups.count; i++) {
        const struct group *group = search->groups.items[i];
        if (!group->holder)
            continue;
        pfa_population_split(&populations[i], take_share, &splitting);
        publish_shares(&splitting, group->holder);
    }
    allocated(splitting.arena.has_failed ? NULL : populations);
    pfa_arena_free(&splitting.arena);
}
