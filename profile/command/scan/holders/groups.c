/* Puts each reachable chunk in a group, in one pass down the dominators. */
#include "profile/command/scan/holders/holders.h"
#include "profile/command/scan/resources.h"
#include "profile/support/parse.h"

#include <string.h>

enum {
    /* Beyond these, chunks stay in the group of their dominator. */
    MOST_DEPTH = 12,
    MOST_GROUPS = 200000,
    /* A structure with this share of the heap is not merged with the alike ones beside it. */
    SHARE_TO_STAND_APART = 16,
    MOST_PASSES = 4,
};

struct grouping {
    struct holder_search *search;
    struct arena *scratch;
    uint32_t place_count;
    uint32_t *nodes, *structure; /* by place, as is the next */
    uint32_t *weight; /* of all that the structure dominates, in units that keep it in range */
    uint32_t heavy_weight;
    unsigned unit_shift;
    bool *is_wholly_sampled; /* by slab: every chunk of its size has a sample */
    uint64_t *has_group;     /* a bit for each chunk */
    struct map groups_by_key, tops_by_label, tops_by_roots;
};

static uint32_t own_weight(const struct grouping *grouping, uint32_t node)
{
    const struct chunks *chunks = grouping->search->chunks;
    return node < chunks->count ? (uint32_t)(size_of_chunk(chunks, node) >> grouping->unit_shift)
                                : 0;
}

static void weigh_structures(struct grouping *grouping)
{
    const struct holder_search *search = grouping->search;
    uint32_t *weight = grouping->weight = NEW_ARRAY(uint32_t, grouping->place_count);
    while (search->chunks->bytes >> grouping->unit_shift > UINT32_MAX)
        grouping->unit_shift++;
    for (uint32_t place = grouping->place_count; --place != 0;) {
        uint32_t first = grouping->structure[place];
        weight[place] += own_weight(grouping, grouping->nodes[place]);
        weight[first != place ? first : search->dominators.dominator[place]] += weight[place];
    }
    grouping->heavy_weight = weight[0] / SHARE_TO_STAND_APART;
}

/* Only then can chunks be told apart by their samples: otherwise the sampled few would leave the
 * others of their kind. */
static void find_wholly_sampled_sizes(struct grouping *grouping)
{
    const struct survey *survey = grouping->search->analysis->survey;
    const struct chunks *chunks = &survey->chunks;
    struct map unsampled_by_size = { 0 };
    uint32_t *samples = NEW_ARRAY(uint32_t, chunks->slab_count);
    for (size_t i = 0; i < survey->sample_count; i++)
        samples[slab_of_chunk(chunks, survey->samples[i].chunk) - chunks->slabs]++;
    for (uint32_t i = 0; i < chunks->slab_count; i++) {
        const struct indexed_slab *slab = &chunks->slabs[i];
        if (slab[1].first_chunk - slab->first_chunk != samples[i])
            item_for(grouping->scratch, &unsampled_by_size, slab->chunk_size, 1);
    }
    free_array(samples);
    grouping->is_wholly_sampled = NEW(grouping->scratch, bool, chunks->slab_count);
    for (uint32_t i = 0; i < chunks->slab_count; i++)
        grouping->is_wholly_sampled[i] =
            !pfa_map_get(&unsampled_by_size, chunks->slabs[i].chunk_size);
}

static struct group *new_group(struct grouping *grouping, struct group *parent,
                               const struct label *label, uint64_t size)
{
    struct list *groups = &grouping->search->groups;
    struct group *group = NEW(grouping->scratch, struct group, 1);
    *group = (struct group){ .parent = parent,
                             .number = (uint32_t)groups->count,
                             .depth = parent ? parent->depth + 1 : 0,
                             .label = label,
                             .size = size,
                             .example = NO_NODE };
    append(grouping->scratch, groups, group);
    return group;
}

static struct group *top_group(struct grouping *grouping, const struct label *label)
{
    struct group **group =
        item_for(grouping->scratch, &grouping->tops_by_label, (uintptr_t)label, sizeof(void *));
    if (!*group)
        *group = new_group(grouping, grouping->search->groups.items[0], label, 0);
    return *group;
}

static struct group *group_of_roots(struct grouping *grouping, const struct label *first,
                                    const struct root_set *later)
{
    struct group **group = item_for(grouping->scratch, &grouping->tops_by_roots,
                                    hash_word(later->number) + (uintptr_t)first, sizeof(void *));
    if (!*group) {
        struct sharers sharers = { first, later };
        *group = top_group(grouping, label_roots(grouping->search->analysis, sharers, first));
        (*group)->sharers = sharers;
    }
    return *group;
}

/* A list's or a tree's nodes are one group, however deep. So are kinds that take turns, once they
 * have come round twice: the first time may be chance. */
static struct group *same_kind_above(struct group *parent, const struct label *label, uint64_t size,
                                     bool is_like_parent)
{
    struct group *nearest = NULL;
    for (struct group *above = parent; above->depth > 1; above = above->parent) {
        if (above->label != label || above->size != size)
            continue;
        if (nearest || (above == parent && is_like_parent))
            return nearest ? nearest : parent;
        nearest = above;
    }
    return NULL;
}

static struct group *group_below(struct grouping *grouping, struct group *parent, uint32_t place)
{
    const struct holder_search *search = grouping->search;
    uint32_t chunk = grouping->nodes[place], first = grouping->structure[place];
    const struct indexed_slab *slab = slab_of_chunk(search->chunks, chunk);
    const struct label *label = label_of_chunk(search, chunk);
    if (label && !grouping->is_wholly_sampled[slab - search->chunks->slabs] &&
        strcmp(label->kind, "vtable") != 0)
        label = NULL;
    uint64_t size = label ? 0 : slab->chunk_size;
    bool stands_apart = grouping->weight[first] > grouping->heavy_weight &&
                        grouping->weight[first] > own_weight(grouping, grouping->nodes[first]);
    /* One function may allocate an object and also what it holds. */
    bool is_like_parent = label != parent->label || slab->chunk_size == parent->example_size;
    uint64_t key = is_like_parent * 2 +
                   hash_word(hash_word(parent->number) + (stands_apart ? first : 0)) +
                   (label ? (uintptr_t)label : size + 1);
    struct group *group = pfa_map_get(&grouping->groups_by_key, key);
    if (group)
        return group;
    if (parent->depth == MOST_DEPTH || search->groups.count >= MOST_GROUPS)
        return parent;
    group = same_kind_above(parent, label, size, is_like_parent);
    group = group ? group : new_group(grouping, parent, label, size);
    /* A long list has a key for each of its heavy nodes, none of which comes again. */
    if (group->parent == parent || !stands_apart)
        pfa_map_put(grouping->scratch, &grouping->groups_by_key, key, group);
    return group;
}

static struct group *group_of_field(struct grouping *grouping, struct group *parent,
                                    const struct field *field)
{
    if (parent->field == field)
        return parent;
    uint64_t key = hash_word(hash_word(parent->number)) + (uintptr_t)field;
    struct group *group = pfa_map_get(&grouping->groups_by_key, key);
    if (group)
        return group;
    if (parent->depth == MOST_DEPTH || grouping->search->groups.count >= MOST_GROUPS)
        return parent;
    group = same_kind_above(parent, &field->label, 0, true);
    group = group ? group : new_group(grouping, parent, &field->label, 0);
    group->field = field;
    pfa_map_put(grouping->scratch, &grouping->groups_by_key, key, group);
    return group;
}

/* All that a field holds is one group, whatever the sizes. Within it only classes are told apart,
 * and the kinds of chunks below one whose type is not known. `above` is the dominator. */
static struct group *choose_group(struct grouping *grouping, struct group *parent, uint32_t place,
                                  uint32_t above)
{
    const struct holder_search *search = grouping->search;
    const struct typing *typing = &search->typing;
    uint32_t chunk = grouping->nodes[place];
    const struct field *field = field_of_chunk(typing, chunk);
    if (!field)
        return group_below(grouping, parent, place);
    const struct typed_chunk *typed = &typing->chunks[chunk];
    bool is_within = above < search->chunks->count && above != typed->owner &&
                     typing->chunks[above].field == typed->field;
    if (!is_within) {
        parent = group_of_field(grouping, parent, field);
        parent->is_field_known |= !typed->is_field_a_guess;
        return parent;
    }
    const struct label *label = label_of_chunk(search, chunk);
    bool is_class =
        label && strcmp(label->kind, "vtable") == 0 && !starts_with(label->name, "std::");
    bool is_stranger = !shape_of_chunk(typing, above) &&
                       size_of_chunk(search->chunks, above) != size_of_chunk(search->chunks, chunk);
    return is_class || is_stranger ? group_below(grouping, parent, place) : parent;
}

/* A stack may point into a container, which makes the stack the dominator of that chunk. But it is
 * only a cursor, so the chunk stays with the field that has it. Returns the chunk or root above. */
static uint32_t node_above(const struct grouping *grouping, uint32_t place, bool heeds_fields)
{
    const struct holder_search *search = grouping->search;
    uint32_t chunk = grouping->nodes[place], dominator = search->dominators.dominator[place];
    uint32_t above = dominator != 0 ? grouping->nodes[dominator] : NO_NODE;
    if (above < search->chunks->count || !heeds_fields || search->graph->ranks[chunk] != FLEETING ||
        !field_of_chunk(&search->typing, chunk))
        return above;
    return search->typing.chunks[chunk].owner;
}

static void add_to_group(struct grouping *grouping, struct group *group, uint32_t chunk)
{
    uint64_t size = size_of_chunk(grouping->search->chunks, chunk);
    if (group->example == NO_NODE) {
        group->example = chunk;
        group->example_size = size;
    }
    group->own.chunks++;
    group->own.bytes += size;
}

/* Replaces entries of `set_of` with the chunks' groups. Returns false if it left some for later, as
 * their owner had no group yet; it leaves none if it does not heed fields. */
static bool fill_groups(struct grouping *grouping, const struct list *sets, uint32_t *set_of,
                        bool heeds_fields)
{
    enum { AHEAD = 16 };
    struct holder_search *search = grouping->search;
    uint32_t chunk_count = search->chunks->count;
    const struct label *root = NULL; /* whose walk met the place */
    bool is_done = true;
    for (uint32_t place = 1; place < grouping->place_count; place++) {
        uint32_t chunk = grouping->nodes[place];
        if (place + AHEAD < grouping->place_count) {
            __builtin_prefetch(&set_of[grouping->nodes[place + AHEAD]], 1);
            __builtin_prefetch(&search->label_numbers[grouping->nodes[place + AHEAD]]);
        }
        if (chunk >= chunk_count) {
            root = search->analysis->roots[chunk - chunk_count];
            continue;
        }
        if (bitmap_get(grouping->has_group, chunk))
            continue;
        uint32_t above = node_above(grouping, place, heeds_fields);
        if (above < chunk_count && !bitmap_get(grouping->has_group, above)) {
            is_done = false;
            continue;
        }
        struct group *parent = above < chunk_count
                                   ? search->groups.items[set_of[above]]
                                   : group_of_roots(grouping, root, sets->items[set_of[chunk]]);
        struct group *group = choose_group(grouping, parent, place, above);
        set_of[chunk] = group->number;
        set_bit(grouping->has_group, chunk);
        add_to_group(grouping, group, chunk);
    }
    return is_done;
}

static void type_chunks(struct grouping *grouping)
{
    struct typing *typing = &grouping->search->typing;
    typing->nodes = grouping->nodes;
    typing->dominators = grouping->search->dominators.dominator;
    typing->weights = grouping->weight;
    typing->weight_shift = grouping->unit_shift;
    ask_for_types(typing, grouping->search->classes);
    find_types(typing);
}

void form_groups(struct holder_search *search)
{
    struct walk *walk = &search->analysis->walk;
    struct grouping grouping = { .search = search,
                                 .scratch = &search->analysis->scratch,
                                 .place_count = walk->count,
                                 .nodes = NEW_ARRAY(uint32_t, walk->count),
                                 .structure = search->dominators.structure };
    struct list sets = { 0 };
    for (uint32_t node = 0; node < search->graph->node_count; node++)
        grouping.nodes[walk->place[node]] = node;
    search->group_of = find_later_roots(search, grouping.nodes, &sets);
    weigh_structures(&grouping);
    /* These come first, since their tools may need the only task that can start. */
    label_chunks(search);
    type_chunks(&grouping);
    free_walk(walk);
    search->ways = begin_ways(search->graph);
    find_wholly_sampled_sizes(&grouping);
    new_group(&grouping, NULL, NULL, 0);
    grouping.has_group = NEW_BITMAP(search->chunks->count);
    for (int pass = 1; !fill_groups(&grouping, &sets, search->group_of, pass < MOST_PASSES);)
        pass++;
    free_array(grouping.has_group);
    free_array(grouping.nodes);
    free_array(grouping.structure);
    free_array(grouping.weight);
    free_array(search->dominators.dominator);
    for (size_t i = search->groups.count; i-- != 0;) {
        struct group *group = search->groups.items[i];
        group->total.bytes += group->own.bytes;
        group->total.chunks += group->own.chunks;
        if (group->parent) {
            group->parent->total.bytes += group->total.bytes;
            group->parent->total.chunks += group->total.chunks;
        }
    }
}
