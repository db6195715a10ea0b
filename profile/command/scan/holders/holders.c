/* Chooses the groups to list, names them, and splits each by the sites of its samples. */
#include "profile/command/scan/holders/holders.h"

#include "profile/command/scan/array.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/inspect/snapshot/tally.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_ROOTS_LISTED = 1000,
    MOST_GROUPS_LISTED = 12, /* below one holder */
    /* Below a root's own groups, only a holder with this share of the heap is split further. */
    SHARE_TO_SPLIT = 1000,
    MOST_SHARES = 12,
    /* Unsampled chunks are called after their site if this many samples nearly all agree. */
    LEAST_WITNESSES = 3,
};
#define LEAST_AGREEMENT 0.9

/* NULL for a leak. */
static struct group *group_of_sample(const struct holder_search *search, size_t index)
{
    uint32_t chunk = search->analysis->survey->samples[index].chunk;
    return search->graph->ranks[chunk] != UNREACHED ? search->groups.items[search->group_of[chunk]]
                                                    : NULL;
}

/* One pass finds the only label that can have a majority, and a second counts it. */
static void find_favourites(struct holder_search *search)
{
    const struct survey *survey = search->analysis->survey;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < survey->sample_count; i++) {
            struct group *group = group_of_sample(search, i);
            if (!group || group->label)
                continue;
            const struct label *label = label_of_chunk(search, survey->samples[i].chunk);
            double weight = survey->samples[i].sample.weight;
            if (pass == 1) {
                group->favourite_weight += label == group->favourite ? weight : 0;
                group->weight += weight;
                group->samples++;
            } else if ((group->lead += label == group->favourite ? weight : -weight) < 0) {
                group->favourite = label;
                group->lead = -group->lead;
            }
        }
    }
    for (size_t i = 0; i < search->groups.count; i++) {
        struct group *group = search->groups.items[i];
        if (group->samples < LESSER(LEAST_WITNESSES, group->own.chunks) ||
            group->favourite_weight < LEAST_AGREEMENT * group->weight)
            group->favourite = NULL;
    }
}

static bool group_is_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct group *)a)->total.bytes > ((const struct group *)b)->total.bytes;
}

static struct holder *new_holder(struct analysis *analysis, const struct label *label,
                                 struct chunk_count count)
{
    struct holder *holder = NEW(analysis->arena, struct holder, 1);
    *holder = (struct holder){
        .kind = label->kind, .name = label->name, .retained = count.bytes, .chunks = count.chunks
    };
    return holder;
}

static const struct label *label_of_group(struct analysis *analysis, const struct group *group)
{
    if (group->label || group->favourite)
        return group->label ? group->label : group->favourite;
    return new_label(analysis, "size", "%" PRIu64 "-byte chunks", group->size);
}

static void list_children(struct analysis *analysis, struct group *parent)
{
    struct list *children = &parent->children;
    pfa_sort(&analysis->scratch, children->items, children->count, group_is_before, NULL);
    size_t listed =
        LESSER(children->count, parent->parent ? MOST_GROUPS_LISTED : MOST_ROOTS_LISTED);
    const struct holder **holders = NEW(analysis->arena, const struct holder *, listed + 1);
    struct chunk_count others = { 0 };
    for (size_t i = 0; i < children->count; i++) {
        struct group *child = children->items[i];
        if (i < listed) {
            holders[i] = child->holder =
                new_holder(analysis, label_of_group(analysis, child), child->total);
        } else {
            others.bytes += child->total.bytes;
            others.chunks += child->total.chunks;
        }
    }
    parent->holder->holders = holders;
    parent->holder->holder_count = listed + (others.chunks != 0);
    if (others.chunks != 0)
        holders[listed] = new_holder(
            analysis, new_label(analysis, "others", "%zu smaller ones", children->count - listed),
            others);
}

static void list_groups(struct holder_search *search)
{
    struct analysis *analysis = search->analysis;
    struct group *process = search->groups.items[0];
    process->holder = NEW(&analysis->scratch, struct holder, 1);
    for (size_t i = 1; i < search->groups.count; i++) {
        struct group *group = search->groups.items[i];
        if (group->depth <= 2 ||
            group->parent->total.bytes >= process->total.bytes / SHARE_TO_SPLIT)
            append(&analysis->scratch, &group->parent->children, group);
    }
    for (size_t i = 0; i < search->groups.count; i++) {
        struct group *group = search->groups.items[i];
        if (group->holder)
            list_children(analysis, group);
    }
    analysis->result->holders = process->holder->holders;
    analysis->result->holder_count = process->holder->holder_count;
}

static void add_share(struct analysis *analysis, struct map *shares, struct group *group,
                      const struct sample *sample, const struct profalloc_site *site)
{
    struct holder_share *share = item_for(
        &analysis->scratch, shares, (uint64_t)group->number << 32 | site->index, sizeof *share);
    if (!share->site)
        append(&analysis->scratch, &group->shares, share);
    share->site = site;
    amount_add(&share->amount,
               fitted_amount(sample, scale_of_fit(&group->fit, group->total.bytes)));
}

static bool share_is_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct holder_share *)a)->amount.bytes >
           ((const struct holder_share *)b)->amount.bytes;
}

static void publish_shares(struct analysis *analysis, struct group *group)
{
    pfa_sort(&analysis->scratch, group->shares.items, group->shares.count, share_is_before, NULL);
    size_t count = LESSER(group->shares.count, MOST_SHARES);
    struct holder_share *copies = NEW(analysis->arena, struct holder_share, count);
    const struct holder_share **shares = NEW(analysis->arena, const struct holder_share *, count);
    for (size_t i = 0; i < count; i++) {
        copies[i] = *(const struct holder_share *)group->shares.items[i];
        pfa_amount_finish(&copies[i].amount);
        shares[i] = &copies[i];
    }
    group->holder->shares = shares;
    group->holder->share_count = count;
}

static void split_by_site(struct holder_search *search)
{
    struct analysis *analysis = search->analysis;
    const struct survey *survey = analysis->survey;
    struct map shares = { 0 };
    for (size_t i = 0; i < survey->sample_count; i++) {
        uint64_t size = size_of_chunk(search->chunks, survey->samples[i].chunk);
        for (struct group *group = group_of_sample(search, i); group; group = group->parent)
            add_to_fit(&group->fit, &survey->samples[i].sample, size);
    }
    for (size_t i = 0; i < survey->sample_count; i++) {
        const struct sample *sample = &survey->samples[i].sample;
        const struct profalloc_part *part = pfa_snapshot_part_of(analysis->snapshot, sample);
        for (struct group *group = group_of_sample(search, i); part && group && group->parent;
             group = group->parent) {
            if (group->holder)
                add_share(analysis, &shares, group, sample, part->site);
        }
    }
    for (size_t i = 1; i < search->groups.count; i++) {
        struct group *group = search->groups.items[i];
        if (group->holder)
            publish_shares(analysis, group);
    }
}

/* Two containers in one object may have the same name, but not the same offset. */
static void tell_namesakes_apart(struct analysis *analysis, const struct group *parent)
{
    const char *names[MOST_GROUPS_LISTED];
    size_t count = LESSER(parent->children.count, MOST_GROUPS_LISTED);
    for (size_t i = 0; i < count; i++)
        names[i] = parent->holder->holders[i]->name;
    for (size_t i = 0; i < count; i++) {
        struct holder *holder = ((struct group *)parent->children.items[i])->holder;
        size_t namesakes = 0;
        for (size_t j = 0; j < count; j++)
            namesakes += strcmp(names[i], names[j]) == 0;
        if (namesakes > 1)
            holder->name = new_label(analysis, holder->kind, "%s (held at +%" PRIu64 ")", names[i],
                                     holder->chain[holder->step_count - 1]->offset)
                               ->name;
    }
}

void find_holders(struct analysis *analysis)
{
    struct holder_search search = { .analysis = analysis,
                                    .graph = &analysis->survey->graph,
                                    .chunks = &analysis->survey->chunks,
                                    .dominators = find_dominators(&analysis->walk) };
    form_groups(&search);
    find_favourites(&search);
    list_groups(&search);
    split_by_site(&search);
    find_chains(&search);
    for (size_t i = 1; i < search.groups.count; i++) {
        const struct group *group = search.groups.items[i];
        if (group->holder)
            tell_namesakes_apart(analysis, group);
    }
    free_array(search.label_numbers);
    free_array(search.group_of);
}
