/* Walks from the roots in the order of their ranks, without recursion. */
#include "profile/command/scan/graph/walk.h"

#include "profile/command/scan/array.h"

struct walker {
    struct graph *graph;
    struct walk walk;
    uint32_t first_of_rank[DOUBTFUL + 1]; /* places */
    struct pause {
        uint32_t place, node;
        const uint8_t *next_edge;
    } * pauses;
    uint64_t *is_doubted; /* by chunk: a reached node has a doubtful edge to it */
    uint32_t last_source;
    size_t back_edge_room;
};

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

/* Asks for what its first edges will need, so that those misses overlap. */
FAST_PATH struct edge enter(const struct walker *walker, uint32_t node)
{
    enum { MOST_PREFETCHED = 4 };
    struct edge edges = edges_of(walker->graph, node), ahead = edges;
    uint32_t chunks[MOST_PREFETCHED], count = 0;
    while (count < MOST_PREFETCHED && next_edge(&ahead)) {
        chunks[count++] = ahead.chunk;
        __builtin_prefetch(&walker->walk.place[ahead.chunk]);
        __builtin_prefetch(&walker->graph->first_edge[ahead.chunk]);
    }
    for (uint32_t i = 0; i < count; i++)
        __builtin_prefetch(edges_start(walker->graph, chunks[i]));
    return edges;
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
    for (struct edge edge = enter(walker, start);;) {
        if (!next_edge(&edge)) {
            if (depth == 0)
                return;
            const struct pause *pause = &walker->pauses[--depth];
            edge = edges_of(walker->graph, pause->node);
            edge.next = pause->next_edge;
            current = pause->place;
            continue;
        }
        uint32_t to = walk->place[edge.chunk];
        if (edge.is_doubtful && rank != DOUBTFUL) {
            set_bit(walker->is_doubted, edge.chunk);
        } else if (to == 0) {
            /* A node with no edge left need not be come back to, so a list takes no room. */
            if (edge.next != edge.end)
                walker->pauses[depth++] = (struct pause){ current, edge.node, edge.next };
            current = give_place(walk, edge.chunk, current);
            edge = enter(walker, edge.chunk);
        } else if (to > current) {
            walk->first_source[to] = LESSER(walk->first_source[to], current);
        } else if (to >= first) {
            add_back_edge(walker, current, to);
        }
    }
}

static void add_doubtful_root(struct walker *walker)
{
    struct graph *graph = walker->graph;
    for (size_t chunk = 0; (chunk = bitmap_find(walker->is_doubted, chunk, graph->chunk_count,
                                                true)) < graph->chunk_count;
         chunk++) {
        if (walker->walk.place[chunk] == 0)
            add_edge(graph, 0, (uint32_t)chunk, false);
    }
    uint32_t node = end_node(graph);
    graph->ranks[node] = DOUBTFUL;
}

struct walk walk_graph(struct graph *graph)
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
    for (enum rank rank = LASTING; rank <= DOUBTFUL; rank++) {
        walker.first_of_rank[rank] = walk->count;
        if (rank == DOUBTFUL)
            add_doubtful_root(&walker);
        for (uint32_t node = graph->chunk_count; node < graph->node_count; node++) {
            if (graph->ranks[node] == rank) {
                *APPEND(walk->roots, walk->root_count) = node;
                walk_from(&walker, node, 0, rank);
            }
        }
    }
    free_array(walker.pauses);
    free_array(walker.is_doubted);
    for (uint32_t chunk = 0; chunk < graph->chunk_count; chunk++) {
        unsigned rank = UNREACHED;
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
