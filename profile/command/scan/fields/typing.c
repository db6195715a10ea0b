/* Types spread along pointers. If a chunk is a Server, and Server has a std::deque<Job> at 96, then
 * what its pointer there leads to is that deque's, and further on are arrays of Job. So a few known
 * types, those of the globals and of the objects that stacks point to, are enough for most of a
 * heap at any rate. Where that ends, as at a void *, a vtable or a sample starts it again. */
#include "profile/command/scan/fields/typing.h"

#include "profile/command/scan/resources.h"

/* A chunk's field changes when a better one is found, and then has to be passed on again. */
enum { MOST_CHANGES = 4, MOST_STACKS = 16, EDGES_FETCHED = 8 };

struct spreading {
    struct typing *typing;
    const struct graph *graph;
    const uint32_t *places; /* by node */
    const struct guesser *guesser;
    /* Two stacks, one from each end. Arrays wait until nothing else does, since their spare room
     * has stale pointers, which should not be the first to reach a chunk. */
    uint32_t *waiting;
    size_t waiting_count, array_count;
};

const struct slot *slot_in_node(const struct typing *typing, uint32_t node, uint64_t offset)
{
    if (node < typing->catalog.analysis->survey->chunks.count) {
        const struct shape *shape = shape_of_chunk(typing, node);
        return shape ? slot_at(shape, typing->chunks[node].is_array ? offset % shape->size : offset)
                     : NULL;
    }
    const struct typed_root *root = pfa_map_get(&typing->roots, node);
    return root && root->finding.shape && offset >= root->offset
               ? slot_at(root->finding.shape, offset - root->offset)
               : NULL;
}

bool is_node_a_guess(const struct typing *typing, uint32_t node)
{
    if (node < typing->catalog.analysis->survey->chunks.count)
        return typing->chunks && typing->chunks[node].is_guess;
    const struct typed_root *root = pfa_map_get(&typing->roots, node);
    return root && root->finding.is_guess;
}

/* Takes the shape if it fits the chunk. Of two that do, the larger is the whole object, and the
 * other a base class, a first member, or what a counted block has in it. Of two
 * of one size, a site's loses, since compilers merge such types' functions. */
static void offer_shape(struct typing *typing, uint32_t chunk, struct finding offer)
{
    const struct shape *held = shape_of_chunk(typing, chunk), *shape = offer.shape;
    struct typed_chunk *typed = &typing->chunks[chunk];
    if (!shape || shape->size == 0)
        return;
    if (held == shape) {
        typed->is_guess &= offer.is_guess;
        typed->is_array |= offer.is_array;
        return;
    }
    bool is_better = !held || (typed->is_guess && !offer.is_guess) ||
                     (!offer.is_guess && shape->size > held->size && !typed->is_array) ||
                     (!offer.is_guess && shape->size == held->size && typed->is_from_site);
    if (!is_better || shape->size > size_of_chunk(&typing->catalog.analysis->survey->chunks, chunk))
        return;
    if (!offer.is_array && !fits_size(typing, shape, chunk) &&
        !(offer.is_array = looks_like_array(typing, shape, chunk)))
        return;
    typed->shape = shape->number;
    typed->is_array = offer.is_array;
    typed->is_guess = offer.is_guess;
    typed->is_from_site = false;
}

static void offer_guess(struct typing *typing, uint32_t chunk, const struct finding *guess)
{
    if (guess)
        offer_shape(
            typing, chunk,
            (struct finding){ guess->shape, .is_array = guess->is_array, .is_guess = true });
}

static void take_own_types(struct typing *typing)
{
    const struct survey *survey = typing->catalog.analysis->survey;
    for (uint32_t chunk = 0; chunk < survey->chunks.count; chunk++) {
        uint16_t number = survey->first_words.number_of_chunk[chunk];
        if (number != 0)
            offer_shape(typing, chunk, typing->by_first_word[number]);
    }
    for (size_t i = 0; i < survey->sample_count; i++) {
        const struct finding *finding = finding_of_sample(typing, &survey->samples[i].sample);
        struct typed_chunk *typed = &typing->chunks[survey->samples[i].chunk];
        uint16_t class = typed->shape;
        if (finding && (!finding->is_guess ||
                        explains_pointers(typing, finding->shape, survey->samples[i].chunk)))
            offer_shape(typing, survey->samples[i].chunk, *finding);
        typed->is_from_site = typed->shape != class;
    }
}

/* NO_NODE for a leak, and for what several roots share. */
static uint32_t dominator_of(const struct spreading *spreading, uint32_t chunk)
{
    const struct typing *typing = spreading->typing;
    uint32_t place = spreading->places[chunk];
    return place != 0 && typing->dominators[place] != 0 ? typing->nodes[typing->dominators[place]]
                                                        : NO_NODE;
}

/* The field that a chunk has after one more way to it was found. A field of its dominator comes
 * before any other, since the rest may only be references to what that one owns. */
static struct typed_chunk better_field(struct spreading *spreading, uint32_t chunk,
                                       struct typed_chunk offer, uint32_t from)
{
    struct typing *typing = spreading->typing;
    const struct typed_chunk *held = &typing->chunks[chunk];
    /* Most edges end here, and spare the three cache misses that the dominator costs. */
    if (!held->is_visited || (offer.field == held->field && offer.owner == held->owner &&
                              offer.is_field_a_guess == held->is_field_a_guess))
        return offer;
    if (offer.owner != from && from == dominator_of(spreading, chunk))
        return offer;
    if (offer.field == 0 || (offer.field == held->field && offer.owner == held->owner))
        return *held;
    if (held->field == 0 || offer.owner != held->owner)
        return offer.owner == dominator_of(spreading, chunk) ? offer : *held;
    offer.field = join_fields(&typing->catalog, field_of_chunk(typing, chunk),
                              typing->catalog.fields.items[offer.field - 1])
                      ->number;
    return offer;
}

static void wait_in_line(struct spreading *spreading, uint32_t chunk)
{
    struct typed_chunk *typed = &spreading->typing->chunks[chunk];
    if (!typed->is_waiting && typed->is_array)
        spreading->waiting[spreading->graph->chunk_count - ++spreading->array_count] = chunk;
    else if (!typed->is_waiting)
        spreading->waiting[spreading->waiting_count++] = chunk;
    typed->is_visited = typed->is_waiting = true;
}

/* For a pointer in an array: the chunk has been reached as something else. One with a vtable may
 * be of a derived class, or be the counted block around the slot's type. */
static bool is_left_over(const struct typing *typing, const struct slot *slot, uint32_t chunk)
{
    const struct shape *shape = shape_of_chunk(typing, chunk);
    uint16_t first_word = typing->catalog.analysis->survey->first_words.number_of_chunk[chunk];
    if (!typing->chunks[chunk].is_visited || slot->target == shape)
        return false;
    return slot->flags & TO_ARRAY || !slot->target || !typing->by_first_word[first_word].shape;
}

static void follow_pointer(struct spreading *spreading, const struct edge *edge)
{
    struct typing *typing = spreading->typing;
    uint32_t from = edge->node, chunk = edge->chunk;
    bool is_from_chunk = from < spreading->graph->chunk_count;
    const struct slot *slot = slot_in_node(typing, from, edge->offset);
    struct typed_chunk *typed = &typing->chunks[chunk], before = *typed;
    if ((!slot && (!is_from_chunk || typing->chunks[from].shape != 0)) ||
        typed->changes == MOST_CHANGES)
        return;
    if (is_from_chunk && typing->chunks[from].is_array && slot && is_left_over(typing, slot, chunk))
        return;
    /* A container's last node leads back to the container. */
    bool may_lead_back = slot && slot->flags & TO_NODE && !(slot->flags & TO_ARRAY);
    if (slot && !(typed->is_visited && (may_lead_back || typed->shape != 0)))
        offer_shape(typing, chunk,
                    (struct finding){ slot->target, .is_array = slot->flags & TO_ARRAY,
                                      .is_guess = is_node_a_guess(typing, from) });
    if (typed->shape == 0 && !typed->is_visited)
        offer_guess(typing, chunk, guess_by_samples(spreading->guesser, chunk));
    if (may_lead_back && is_from_chunk && typing->chunks[from].owner == chunk)
        return;

    struct typed_chunk offer =
        is_from_chunk ? typing->chunks[from] : (struct typed_chunk){ .owner = from };
    bool is_list_link =
        is_from_chunk && offer.field != 0 && offer.shape == typed->shape && !offer.is_array;
    if (slot && slot->field && !is_list_link)
        offer = (struct typed_chunk){ .owner = from,
                                      .field = slot->field->number,
                                      .is_field_a_guess = is_node_a_guess(typing, from) };
    offer = better_field(spreading, chunk, offer, from);
    typed->owner = offer.owner;
    typed->field = offer.field;
    typed->is_field_a_guess = offer.is_field_a_guess;
    if (!before.is_visited || before.field != typed->field || before.shape != typed->shape ||
        before.owner != typed->owner) {
        typed->changes++;
        wait_in_line(spreading, chunk);
    }
}

static void follow_pointers(struct spreading *spreading, uint32_t node)
{
    const struct graph *graph = spreading->graph;
    struct edge edge = edges_of(graph, node), ahead = edge;
    /* In a large heap each of these is a cache miss, so they are waited for together. */
    for (int i = 0; i < EDGES_FETCHED && next_edge(&ahead); i++) {
        __builtin_prefetch(&spreading->typing->chunks[ahead.chunk]);
        __builtin_prefetch(&graph->first_edge[ahead.chunk]);
        __builtin_prefetch(&graph->ranks[ahead.chunk]);
    }
    while (graph->ranks[node] == UNREACHED ? next_leaked_edge(graph, &edge)
                                           : next_holding_edge(graph, &edge))
        follow_pointer(spreading, &edge);
}

static void drain(struct spreading *spreading)
{
    while (spreading->waiting_count + spreading->array_count != 0) {
        uint32_t chunk =
            spreading->waiting[spreading->waiting_count != 0
                                   ? --spreading->waiting_count
                                   : spreading->graph->chunk_count - spreading->array_count--];
        spreading->typing->chunks[chunk].is_waiting = false;
        follow_pointers(spreading, chunk);
    }
}

static void spread_from_chunk(struct spreading *spreading, uint32_t chunk)
{
    struct typed_chunk *typed = &spreading->typing->chunks[chunk];
    if (typed->shape != 0 && !typed->is_visited) {
        typed->owner = NO_NODE;
        wait_in_line(spreading, chunk);
        drain(spreading);
    }
}

static void spread_from_typed_roots(struct spreading *spreading)
{
    struct typing *typing = spreading->typing;
    struct analysis *analysis = typing->catalog.analysis;
    const struct graph *graph = spreading->graph;
    size_t stack_count = 0;
    for (uint32_t node = graph->chunk_count; node < graph->node_count; node++) {
        if (graph->ranks[node] == FLEETING && stack_count++ < MOST_STACKS)
            *(struct typed_root *)item_for(&analysis->scratch, &typing->roots, node,
                                           sizeof(struct typed_root)) =
                guess_on_stack(typing, node);
    }
    for (uint32_t node = graph->chunk_count; node < graph->node_count; node++) {
        if (pfa_map_get(&typing->roots, node)) {
            follow_pointers(spreading, node);
            drain(spreading);
        }
    }
}

struct start {
    uint32_t chunk;
    uint64_t birth; /* UINT64_MAX if it was not sampled */
    size_t slot_count;
    bool is_array;
};

/* A stack points to the program's state, and also to whatever it is working on, which may point
 * back to the state. The state is the older, and mostly has more members. But its arrays may be
 * older still, as Rust makes the members before it boxes the whole. */
static bool start_is_before(const void *first, const void *second, const void *unused)
{
    const struct start *a = first, *b = second;
    (void)unused;
    if (a->is_array != b->is_array)
        return b->is_array;
    return a->birth != b->birth ? a->birth < b->birth : a->slot_count > b->slot_count;
}

static void spread_from_stacks(struct spreading *spreading)
{
    struct typing *typing = spreading->typing;
    struct arena *scratch = &typing->catalog.analysis->scratch;
    const struct survey *survey = typing->catalog.analysis->survey;
    const struct graph *graph = spreading->graph;
    struct map by_chunk = { 0 };
    struct list starts = { 0 };
    for (uint32_t node = graph->chunk_count; node < graph->node_count; node++) {
        for (struct edge edge = edges_of(graph, node);
             graph->ranks[node] == FLEETING && next_holding_edge(graph, &edge);) {
            if (typing->chunks[edge.chunk].is_visited || pfa_map_get(&by_chunk, edge.chunk))
                continue;
            struct start *start = item_for(scratch, &by_chunk, edge.chunk, sizeof *start);
            *start = (struct start){ .chunk = edge.chunk, .birth = UINT64_MAX };
            append(scratch, &starts, start);
        }
    }
    for (size_t i = 0; i < survey->sample_count; i++) {
        struct start *start = pfa_map_get(&by_chunk, survey->samples[i].chunk);
        const struct finding *finding =
            start ? finding_of_sample(typing, &survey->samples[i].sample) : NULL;
        if (finding && finding->variable)
            pfa_map_put(scratch, &typing->variables, start->chunk, (void *)finding->variable);
        if (finding)
            start->birth = survey->samples[i].sample.birth;
    }
    for (size_t i = 0; i < starts.count; i++) {
        struct start *start = starts.items[i];
        if (!shape_of_chunk(typing, start->chunk))
            offer_guess(typing, start->chunk, guess_by_variables(typing, start->chunk));
        const struct shape *shape = shape_of_chunk(typing, start->chunk);
        start->slot_count = shape ? shape->slots.count : 0;
        start->is_array = typing->chunks[start->chunk].is_array;
    }
    pfa_sort(scratch, starts.items, starts.count, start_is_before, NULL);
    for (size_t i = 0; i < starts.count; i++)
        spread_from_chunk(spreading, ((const struct start *)starts.items[i])->chunk);
}

static void spread_from_guess(struct spreading *spreading, uint32_t chunk)
{
    const struct typed_chunk *typed = &spreading->typing->chunks[chunk];
    if (typed->shape == 0 && !typed->is_visited)
        offer_guess(spreading->typing, chunk, guess_by_samples(spreading->guesser, chunk));
    spread_from_chunk(spreading, chunk);
}

void find_types(struct typing *typing)
{
    const struct analysis *analysis = typing->catalog.analysis;
    const struct graph *graph = &analysis->survey->graph;
    if (typing->catalog.shapes.count == 0)
        return;
    typing->chunks = NEW_ARRAY(struct typed_chunk, graph->chunk_count);
    take_own_types(typing);
    struct spreading spreading = { typing, graph, analysis->walk.place, start_guessing(typing),
                                   .waiting = NEW_ARRAY(uint32_t, graph->chunk_count) };
    spread_from_typed_roots(&spreading);
    spread_from_stacks(&spreading);
    /* In the order of the walk, a chunk comes after those that hold it. */
    for (uint32_t place = 1; place < analysis->walk.count; place++) {
        if (typing->nodes[place] < graph->chunk_count)
            spread_from_guess(&spreading, typing->nodes[place]);
    }
    /* Only a cycle needs the types of leaks. Those that are known go before any guess. */
    for (uint32_t chunk = 0; analysis->cycle_leaders && chunk < graph->chunk_count; chunk++)
        spread_from_chunk(&spreading, chunk);
    for (uint32_t chunk = 0; analysis->cycle_leaders && chunk < graph->chunk_count; chunk++)
        spread_from_guess(&spreading, chunk);
    free_array(spreading.waiting);
}
