/* Walks from the roots in the order of their ranks, without recursion. */
#include "profile/command/scan/graph/reach.h"

#include "profile/command/scan/graph/graph.h"
#include "profile/command/scan/resources.h"

enum {
    NODES_PER_LANDMARK = 1024,
    MOST_PREFETCHED_EDGES = 4, /* of one node */
    FORWARD_EDGE_BATCH = 128,
};

/* Until a chunk has a place, its entry in `place` is UNMET plus a hint that saves a miss: how far
 * its edges are from its landmark, and their length in bytes. They have no hint if that is large.
 */
#define UNMET UINT32_C(0xc0000000)
#define NO_HINT UINT32_MAX
enum { HINTED_LENGTHS = 1 << 10, HINTED_DISTANCES = (NO_HINT - UNMET) / HINTED_LENGTHS };

struct walker {
    struct graph *graph;
    const uint8_t **landmarks; /* where the edges of every so many nodes start */
    struct walk walk;
    uint32_t first_of_rank[DOUBTFUL + 1]; /* places */
    struct pause {
        uint32_t place, node;
        const uint8_t *next_edge;
    } * pauses;
    uint64_t *is_doubted; /* by chunk: a reached node has a doubtful edge to it */
    uint32_t last_source;
    size_t back_edge_room;
    struct forward_edge {
        uint32_t from, to;               /* places */
    } forward_edges[FORWARD_EDGE_BATCH]; /* not yet in `first_source` */
    size_t forward_edge_count;
};

static void note_forward_edges(struct walker *walker)
{
    uint32_t *first_source = walker->walk.first_source;
    for (size_t i = 0; i < walker->forward_edge_count; i++) {
        struct forward_edge edge = walker->forward_edges[i];
        first_source[edge.to] = LESSER(first_source[edge.to], edge.from);
    }
    walker->forward_edge_count = 0;
}

FAST_PATH void add_forward_edge(struct walker *walker, uint32_t from, uint32_t to)
{
    walker->forward_edges[walker->forward_edge_count++] = (struct forward_edge){ from, to };
    if (walker->forward_edge_count == FORWARD_EDGE_BATCH)
        note_forward_edges(walker);
}

FAST_PATH void add_back_edge(struct walker *walker, uint32_t from, uint32_t to)
{
    struct walk *walk = &walker->walk;
    if (UNLIKELY(walk->back_edge_bytes + LONGEST_EDGE > walker->back_edge_room)) {
        walker->back_edge_room += MIB;
        walk->back_edges = grow_array(walk->back_edges, walker->back_edge_room, 1);
    }
    uint8_t *out = walk->back_edges + walk->back_edge_bytes;
    out = write_number(write_number(out, distance_between(walker->last_source, from)), from - to);
    walk->back_edge_bytes = (size_t)(out - walk->back_edges);
    walker->last_source = from;
}

static const uint8_t **list_landmarks(const struct graph *graph)
{
    size_t count = graph->node_count / NODES_PER_LANDMARK + 2;
    const uint8_t **landmarks = NEW_ARRAY(const uint8_t *, count);
    for (size_t i = 0; i < count; i++)
        landmarks[i] =
            edges_start(graph, (uint32_t)LESSER(i * NODES_PER_LANDMARK, graph->node_count));
    return landmarks;
}

static void leave_hints(const struct graph *graph, uint32_t *place)
{
    for (uint32_t chunk = 0; chunk < graph->chunk_count; chunk++) {
        struct edge edges = edges_of(graph, chunk);
        ptrdiff_t distance = edges.next - edges_start(graph, chunk - chunk % NODES_PER_LANDMARK);
        ptrdiff_t length = edges.end - edges.next;
        place[chunk] = distance < HINTED_DISTANCES && length < HINTED_LENGTHS
                           ? UNMET + (uint32_t)(distance * HINTED_LENGTHS + length)
                           : NO_HINT;
    }
}

FAST_PATH struct edge edges_by_hint(const struct walker *walker, uint32_t chunk, uint32_t hint)
{
    if (UNLIKELY(hint == NO_HINT))
        return edges_of(walker->graph, chunk);
    const uint8_t *start =
        walker->landmarks[chunk / NODES_PER_LANDMARK] + (hint - UNMET) / HINTED_LENGTHS;
    return (struct edge){ .next = start, .end = start + hint % HINTED_LENGTHS, .node = chunk };
}

/* Neighbouring chunks are mostly alike, so where a chunk's edges lie can be guessed. The miss for
 * them then overlaps with the one for the hint, instead of following it. */
FAST_PATH void prefetch_chunk(const struct walker *walker, uint32_t chunk)
{
    const uint8_t **landmark = &walker->landmarks[chunk / NODES_PER_LANDMARK];
    const uint8_t *guess = landmark[0] + (landmark[1] - landmark[0]) *
                                             (chunk % NODES_PER_LANDMARK) / NODES_PER_LANDMARK;
    __builtin_prefetch(&walker->walk.place[chunk]);
    __builtin_prefetch(guess - CACHE_LINE / 4);
    __builtin_prefetch(guess + CACHE_LINE / 2);
}

FAST_PATH struct edge enter(const struct walker *walker, struct edge edges)
{
    struct edge ahead = edges;
    for (int left = MOST_PREFETCHED_EDGES; left-- != 0 && next_edge(&ahead);)
        prefetch_chunk(walker, ahead.chunk);
    return edges;
}

FAST_PATH struct edge edges_after(const struct graph *graph, const struct pause *pause)
{
    struct edge edge = edges_of(graph, pause->node);
    edge.next = pause->next_edge;
    return edge;
}

/* The way back up is known in advance, and after a long descent it has left the caches. */
FAST_PATH struct edge resume(const struct walker *walker, size_t depth)
{
    enum { NEAR = 8, FAR = 16 };
    const struct pause *pause = &walker->pauses[depth];
    if (depth >= FAR) {
        __builtin_prefetch(&walker->graph->first_edge[pause[-FAR].node]);
        __builtin_prefetch(pause[-FAR].next_edge);
        __builtin_prefetch(pause[-FAR].next_edge + LONGEST_EDGE);
        struct edge ahead = edges_after(walker->graph, &pause[-NEAR]);
        for (int left = MOST_PREFETCHED_EDGES; left-- != 0 && next_edge(&ahead);)
            __builtin_prefetch(&walker->walk.place[ahead.chunk]);
    }
    return edges_after(walker->graph, pause);
}

FAST_PATH uint32_t give_place(struct walk *walk, uint32_t node, uint32_t parent)
{
    walk->parent[walk->count] = walk->first_source[walk->count] = parent;
    walk->place[node] = walk->count;
    return walk->count++;
}

static void walk_from(struct walker *walker, uint32_t start, uint32_t parent, enum rank rank)
{
    struct walk *walk = &walker->walk;
    uint32_t current = give_place(walk, start, parent), first = walker->first_of_rank[rank];
    size_t depth = 0;
    for (struct edge edge = enter(walker, edges_of(walker->graph, start));;) {
        if (!next_edge(&edge)) {
            if (depth == 0)
                return;
            edge = resume(walker, --depth);
            current = walker->pauses[depth].place;
            continue;
        }
        uint32_t to = walk->place[edge.chunk];
        if (edge.is_doubtful && rank != DOUBTFUL) {
            set_bit(walker->is_doubted, edge.chunk);
        } else if (to >= UNMET) {
            /* A node with no edge left need not be come back to, so a list takes no room. */
            if (edge.next != edge.end)
                walker->pauses[depth++] = (struct pause){ current, edge.node, edge.next };
            current = give_place(walk, edge.chunk, current);
            edge = enter(walker, edges_by_hint(walker, edge.chunk, to));
        } else if (to > current) {
            add_forward_edge(walker, current, to);
        } else if (to >= first) {
            add_back_edge(walker, current, to);
        }
    }
}

static void doubt_headers(struct walker *walker, const struct chunks *headers)
{
    uint64_t *is_reached = NEW_BITMAP(headers->count);
    for (uint32_t chunk = 0; chunk < headers->count; chunk++) {
        if (walker->walk.place[chunk] < UNMET)
            set_bit(is_reached, chunk);
    }
    doubt_empty_payloads(walker->graph, headers, is_reached, walker->is_doubted);
    free_array(is_reached);
}

static void add_doubtful_root(struct walker *walker, const struct chunks *headers)
{
    struct graph *graph = walker->graph;
    if (headers)
        doubt_headers(walker, headers);
    for (size_t chunk = 0; (chunk = bitmap_find(walker->is_doubted, chunk, graph->chunk_count,
                                                true)) < graph->chunk_count;
         chunk++) {
        if (walker->walk.place[chunk] >= UNMET)
            add_edge(graph, 0, (uint32_t)chunk, false);
    }
    uint32_t node = end_node(graph);
    graph->ranks[node] = DOUBTFUL;
}

struct walk walk_graph(struct graph *graph, const struct chunks *headers)
{
    size_t most = (size_t)graph->node_count + 2;
    struct walker walker = { .graph = graph,
                             .walk = { .count = 1,
                                       .place = NEW_ARRAY(uint32_t, most),
                                       .parent = NEW_ARRAY(uint32_t, most),
                                       .first_source = NEW_ARRAY(uint32_t, most),
                                       .back_edges = NEW_ARRAY(uint8_t, 1) },
                             .pauses = NEW_ARRAY(struct pause, most),
                             .is_doubted = NEW_BITMAP(most) };
    struct walk *walk = &walker.walk;
    leave_hints(graph, walk->place);
    for (enum rank rank = LASTING; rank <= DOUBTFUL; rank++) {
        walker.first_of_rank[rank] = walk->count;
        if (rank == DOUBTFUL)
            add_doubtful_root(&walker, headers);
        walker.landmarks = list_landmarks(graph); /* the last root may have moved the edges */
        for (uint32_t node = graph->chunk_count; node < graph->node_count; node++) {
            if (graph->ranks[node] == rank) {
                *APPEND(walk->roots, walk->root_count) = node;
                walk_from(&walker, node, 0, rank);
            }
        }
        free_array(walker.landmarks);
    }
    note_forward_edges(&walker);
    free_array(walker.pauses);
    free_array(walker.is_doubted);
    for (uint32_t chunk = 0; chunk < graph->chunk_count; chunk++) {
        unsigned rank = UNREACHED;
        if (walk->place[chunk] >= UNMET)
            walk->place[chunk] = 0;
        for (enum rank next = LASTING; next <= DOUBTFUL; next++)
            rank += walk->place[chunk] >= walker.first_of_rank[next];
        graph->ranks[chunk] = (uint8_t)rank;
    }
    return *walk;
}

void free_walk(struct walk *walk)
{
    free_array(walk->place);
    free_array(walk->parent);
    free_array(walk->first_source);
    free_array(walk->roots);
    free_array(walk->back_edges);
    *walk = (struct walk){ 0 };
}
