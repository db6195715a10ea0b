/* Chooses the groups to list, and names them. */
#include "profile/command/scan/holders/holders.h"

#include "profile/command/scan/resources.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_ROOTS_LISTED = 1000,
    MOST_GROUPS_LISTED = 12, /* below one holder */
    /* Below a root's own groups, only a holder with this share of the heap is split further. */
    SHARE_TO_SPLIT = 1000,
    /* Unsampled chunks are called after their site if this many samples nearly all agree. */
    LEAST_WITNESSES = 3,
};
#define LEAST_AGREEMENT 0.9

/* One pass finds the only label that can have a majority, and a second counts it. */
static void find_favourites(struct holder_search *search)
{
    const struct survey *survey = search->analysis->survey;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < survey->sample_count; i++) {
            struct group *group = group_of_chunk(search, survey->samples[i].chunk);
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
            child->holder->type = child->field ? child->field->type : NULL;
            child->holder->is_guess = child->field && !child->is_field_known;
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
                                    .dominators = find_dominators(&analysis->walk),
                                    .typing.catalog.analysis = analysis };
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
    name_dangling_pointers(&search);
    find_cycles(&search);
    free_array(search.typing.chunks);
    free_array(search.label_numbers);
    free_array(search.group_of);
}
