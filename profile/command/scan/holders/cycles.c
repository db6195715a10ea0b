/* Names the cycles that have leaked. Each set of leaked chunks that all reach each other gives one
 * shortest way round, and the ways that pass through the same fields are summed. */
#include "profile/command/command.h"
#include "profile/command/scan/holders/holders.h"
#include "profile/command/scan/resources.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_LINKS = 16, MOST_KINDS = 10000, MOST_CYCLES_LISTED = 12, MOST_STARTS = 8 };

/* One pointer: the one at `offset` in the chunk `from`. */
struct link {
    uint32_t from;
    uint64_t offset;
};

struct way_round {
    struct link links[MOST_LINKS]; /* the first ones, if it is longer */
    size_t length;
};

/* Cycles with the same fields; or where types are not known, the same sizes and offsets. */
struct cycle_kind {
    struct way_round example;
    uint64_t layout;     /* a hash of the sizes and offsets */
    size_t sample_count; /* among the example's chunks */
    size_t typed_count;  /* of the links, those in a chunk whose type is known */
    struct leak_cycle cycle;
};

struct cycle_search {
    struct holder_search *search;
    const struct graph *graph;
    const struct typing *typing;
    const uint32_t *leaders;
    uint32_t *queue;
    struct link *link_to; /* by chunk, for those in the queue */
    uint64_t *is_seen, *is_counted, *is_sampled;
    struct map births; /* by chunk, for the examples */
    struct map by_key;
    struct list kinds;
};

/* A weak pointer keeps nothing alive, and a container's nodes point back to the container. */
static bool may_follow(const struct cycle_search *cycles, const struct edge *edge, unsigned refused)
{
    const struct slot *slot = slot_in_node(cycles->typing, edge->node, edge->offset);
    if (cycles->leaders[edge->chunk] != cycles->leaders[edge->node])
        return false;
    if (!slot)
        return !shape_of_chunk(cycles->typing, edge->node);
    if (slot->flags & TO_NODE && slot->target != shape_of_chunk(cycles->typing, edge->chunk))
        return false;
    return !(slot->flags & refused);
}

/* For links that lead back from `last` to the start. */
static void note_way(const struct cycle_search *cycles, uint32_t start, struct link last,
                     struct way_round *way)
{
    way->length = 1;
    for (uint32_t chunk = last.from; chunk != start; chunk = cycles->link_to[chunk].from)
        way->length++;
    for (size_t i = way->length; i-- != 0; last = cycles->link_to[last.from]) {
        if (i < MOST_LINKS)
            way->links[i] = last;
    }
}

static bool find_way_round(struct cycle_search *cycles, uint32_t start, unsigned refused,
                           struct way_round *way)
{
    size_t end = 1;
    cycles->queue[0] = start;
    way->length = 0;
    for (size_t at = 0; at < end && way->length == 0; at++) {
        for (struct edge edge = edges_of(cycles->graph, cycles->queue[at]);
             way->length == 0 && next_leaked_edge(cycles->graph, &edge);) {
            struct link link = { edge.node, edge.offset };
            if (bitmap_get(cycles->is_seen, edge.chunk) || !may_follow(cycles, &edge, refused))
                continue;
            if (edge.chunk != start) {
                set_bit(cycles->is_seen, edge.chunk);
                cycles->link_to[edge.chunk] = link;
                cycles->queue[end++] = edge.chunk;
            } else if (may_follow(cycles, &edge, TO_NODE)) {
                note_way(cycles, start, link, way);
            }
        }
    }
    while (end-- != 0)
        bitmap_fill(cycles->is_seen, cycles->queue[end], (size_t)cycles->queue[end] + 1, false);
    return way->length != 0;
}

/* Counts what the leader reaches and no earlier one has. Also gives some members to start from. */
static struct chunk_count count_held(struct cycle_search *cycles, uint32_t leader, uint32_t *starts,
                                     size_t *start_count)
{
    struct chunk_count count = { 0 };
    cycles->queue[0] = leader;
    set_bit(cycles->is_counted, leader);
    for (size_t end = 1; count.chunks < end;) {
        uint32_t chunk = cycles->queue[count.chunks++];
        const struct shape *shape = shape_of_chunk(cycles->typing, chunk);
        count.bytes += size_of_chunk(cycles->search->chunks, chunk);
        if (cycles->leaders[chunk] == leader + 1 && *start_count < MOST_STARTS &&
            !(shape && shape->is_node))
            starts[(*start_count)++] = chunk;
        for (struct edge edge = edges_of(cycles->graph, chunk);
             next_leaked_edge(cycles->graph, &edge);) {
            if (!bitmap_get(cycles->is_counted, edge.chunk))
                cycles->queue[end++] = edge.chunk;
            set_bit(cycles->is_counted, edge.chunk);
        }
    }
    return count;
}

static const struct field *field_of_link(const struct cycle_search *cycles, struct link link)
{
    const struct slot *slot = slot_in_node(cycles->typing, link.from, link.offset);
    return slot ? slot->field : NULL;
}

static size_t known_links(const struct way_round *way)
{
    return LESSER(way->length, MOST_LINKS);
}

/* The sums are the same wherever the way starts. */
static void add_cycle(struct cycle_search *cycles, const struct way_round *way,
                      struct chunk_count leaked)
{
    struct arena *scratch = &cycles->search->analysis->scratch;
    struct cycle_kind found = { .example = *way };
    uint64_t key = 0;
    for (size_t i = 0; i < known_links(way); i++) {
        struct link link = way->links[i];
        const struct label *label = label_of_chunk(cycles->search, link.from);
        bool is_class = label && strcmp(label->kind, "vtable") == 0;
        uint64_t size = size_of_chunk(cycles->search->chunks, link.from);
        uint64_t place = hash_word(hash_word(size) ^ link.offset) >> 8;
        found.layout += place;
        const void *name = shape_of_chunk(cycles->typing, link.from)
                               ? (const void *)field_of_link(cycles, link)
                           : is_class ? label
                                      : NULL;
        key += name ? hash_word((uintptr_t)name) >> 8 : 0;
        key += shape_of_chunk(cycles->typing, link.from) ? 0 : place;
        found.sample_count += bitmap_get(cycles->is_sampled, link.from);
        found.typed_count += shape_of_chunk(cycles->typing, link.from) != NULL;
        found.cycle.is_guess |= is_node_a_guess(cycles->typing, link.from);
    }
    if (cycles->kinds.count == MOST_KINDS && !pfa_map_get(&cycles->by_key, key))
        return;
    struct cycle_kind *kind = item_for(scratch, &cycles->by_key, key, sizeof *kind);
    struct leak_cycle sum = kind->cycle;
    if (sum.count == 0)
        append(scratch, &cycles->kinds, kind);
    if (sum.count == 0 || found.cycle.is_guess < sum.is_guess ||
        (found.cycle.is_guess == sum.is_guess && found.sample_count > kind->sample_count))
        *kind = found;
    kind->cycle.count = sum.count + 1;
    kind->cycle.leaked =
        (struct chunk_count){ sum.leaked.bytes + leaked.bytes, sum.leaked.chunks + leaked.chunks };
}

/* A cycle of pointers that own is the one to break, so plain pointers are tried second. */
static void look_at_cycle(struct cycle_search *cycles, uint32_t leader)
{
    static const unsigned refusals[] = { IS_WEAK | IS_RAW, IS_WEAK };
    uint32_t starts[MOST_STARTS];
    size_t start_count = 0;
    struct chunk_count leaked = count_held(cycles, leader, starts, &start_count);
    for (size_t i = 0; i < COUNT_OF(refusals) * start_count; i++) {
        struct way_round way;
        if (find_way_round(cycles, starts[i % start_count], refusals[i / start_count], &way)) {
            add_cycle(cycles, &way, leaked);
            return;
        }
    }
}

static void move_counts(struct leak_cycle *to, struct leak_cycle *from)
{
    to->count += from->count;
    to->leaked.bytes += from->leaked.bytes;
    to->leaked.chunks += from->leaked.chunks;
    to->is_guess &= from->is_guess || from->count == 0;
    *from = (struct leak_cycle){ 0 };
}

/* Cycles that no sample has given types go with the only typed kind that is laid out as they are.
 */
static void merge_untyped_kinds(struct cycle_search *cycles)
{
    struct typed_kinds {
        struct cycle_kind *best;
        size_t count;
    };
    struct map by_layout = { 0 };
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < cycles->kinds.count; i++) {
            struct cycle_kind *kind = cycles->kinds.items[i];
            struct typed_kinds *typed = item_for(&cycles->search->analysis->scratch, &by_layout,
                                                 kind->layout, sizeof *typed);
            size_t most = typed->best ? typed->best->typed_count : 0;
            if (pass == 0 && kind->typed_count >= most) {
                *typed =
                    (struct typed_kinds){ kind, kind->typed_count > most ? 1 : typed->count + 1 };
            } else if (pass == 1 && kind->typed_count < most && typed->count == 1) {
                kind->cycle.is_guess = true;
                move_counts(&typed->best->cycle, &kind->cycle);
            }
        }
    }
}

static void find_births(struct cycle_search *cycles)
{
    struct analysis *analysis = cycles->search->analysis;
    for (size_t i = 0; i < cycles->kinds.count; i++) {
        const struct way_round *way = &((const struct cycle_kind *)cycles->kinds.items[i])->example;
        for (size_t j = 0; j < known_links(way); j++)
            item_for(&analysis->scratch, &cycles->births, way->links[j].from, sizeof(uint64_t));
    }
    for (size_t i = 0; i < analysis->survey->sample_count; i++) {
        uint64_t *birth = pfa_map_get(&cycles->births, analysis->survey->samples[i].chunk);
        if (birth)
            *birth = analysis->survey->samples[i].sample.birth;
    }
}

/* A way starts at its oldest sample that has a field, since the owner is mostly made first. */
static size_t first_link_of(const struct cycle_search *cycles, const struct way_round *way)
{
    size_t first = 0;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; way->length <= MOST_LINKS && i < way->length; i++) {
        const uint64_t *birth = allocated(pfa_map_get(&cycles->births, way->links[i].from));
        uint64_t order = (*birth != 0 ? *birth : UINT64_MAX - 1) / 2 +
                         (field_of_link(cycles, way->links[i]) ? 0 : UINT64_MAX / 2);
        first = order < least ? i : first;
        least = LESSER(least, order);
    }
    return first;
}

static void describe_kind(const struct cycle_search *cycles, struct cycle_kind *kind)
{
    const struct holder_search *search = cycles->search;
    struct analysis *analysis = search->analysis;
    const struct way_round *way = &kind->example;
    bool is_whole = way->length <= MOST_LINKS;
    size_t count = known_links(way) - !is_whole, first = first_link_of(cycles, way);
    struct chain_step *steps = NEW(analysis->arena, struct chain_step, count);
    const struct chain_step **chain = NEW(analysis->arena, const struct chain_step *, count);
    struct path path = { 0 };
    for (size_t i = 0; i < count; i++) {
        struct link link = way->links[(first + i) % way->length];
        const struct field *field = field_of_link(cycles, link);
        steps[i] = step_to_chunk(search, way->links[(first + i + 1) % way->length].from, NULL);
        steps[i].offset = link.offset;
        steps[i].field = field ? field->label.name : NULL;
        chain[i] = &steps[i];
        add_to_path(&path, search, link.from, link.offset);
    }
    const struct field *field = field_of_link(cycles, way->links[first]);
    char *end = !is_whole ? new_text("... (%zu links)", way->length)
                : field   ? new_text("%s", field->owner)
                          : name_in_path(search, way->links[first].from);
    extend_path(&path, " -> ", end);
    free(end);
    kind->cycle.path = new_label(analysis, "", "%s", path.text)->name;
    free(path.text);
    kind->cycle.chain = chain;
    kind->cycle.step_count = count;
}

static bool kind_is_before(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct cycle_kind *)a)->cycle.leaked.bytes >
           ((const struct cycle_kind *)b)->cycle.leaked.bytes;
}

static void publish_kinds(struct cycle_search *cycles)
{
    struct analysis *analysis = cycles->search->analysis;
    struct list *kinds = &cycles->kinds, listed = { 0 };
    pfa_sort(&analysis->scratch, kinds->items, kinds->count, kind_is_before, NULL);
    for (size_t i = 0; i < LESSER(kinds->count, MOST_CYCLES_LISTED); i++) {
        struct cycle_kind *kind = kinds->items[i];
        if (kind->cycle.count == 0)
            break;
        describe_kind(cycles, kind);
        struct leak_cycle *cycle = NEW(analysis->arena, struct leak_cycle, 1);
        *cycle = kind->cycle;
        append(analysis->arena, &listed, cycle);
    }
    PUBLISH_LIST(analysis->result, cycles, cycle_count, listed);
}

void find_cycles(struct holder_search *search)
{
    uint32_t count = search->chunks->count;
    struct analysis *analysis = search->analysis;
    if (!analysis->cycle_leaders)
        return;
    struct cycle_search cycles = { .search = search,
                                   .graph = search->graph,
                                   .typing = &search->typing,
                                   .leaders = analysis->cycle_leaders,
                                   .queue = NEW_ARRAY(uint32_t, count),
                                   .link_to = NEW_ARRAY(struct link, count),
                                   .is_seen = NEW_BITMAP(count),
                                   .is_sampled = NEW_BITMAP(count),
                                   .is_counted = analysis->is_ignored };
    for (size_t i = 0; i < analysis->survey->sample_count; i++)
        set_bit(cycles.is_sampled, analysis->survey->samples[i].chunk);
    for (uint32_t chunk = 0; chunk < count; chunk++) {
        if (cycles.leaders[chunk] == chunk + 1 && !bitmap_get(cycles.is_counted, chunk))
            look_at_cycle(&cycles, chunk);
    }
    merge_untyped_kinds(&cycles);
    find_births(&cycles);
    publish_kinds(&cycles);
    free_array(cycles.is_sampled);
    free_array(cycles.queue);
    free_array(cycles.link_to);
    free_array(cycles.is_seen);
}
