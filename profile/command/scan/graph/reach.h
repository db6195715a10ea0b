/* The one depth-first walk of the graph. In a large heap nearly every step misses the processor's
 * caches, so it leaves all that the dominators need in an order that is quick to read. */
#pragma once

#include "profile/command/scan/graph/graph.h"

/* The reached nodes have places, in the order in which they were met. Place 0 is the process as a
 * whole, and the parent of the roots. Only holding edges count. */
struct walk {
    uint32_t count;         /* of places */
    uint32_t *place;        /* by node; 0 if it was not reached */
    uint32_t *parent;       /* by place */
    uint32_t *first_source; /* by place: the earliest place that points to it */
    uint32_t *roots;        /* their nodes, by place */
    uint32_t root_count;
    uint8_t *back_edges; /* those that lead to an earlier place, as they were met */
    size_t back_edge_bytes;
};

/* A root is a node that has a rank. Gives each chunk the best rank by which one reaches it. Adds a
 * last root, of the rank DOUBTFUL, for the chunks that only doubtful edges lead to, and for those
 * among `headers` that may have an empty payload. That is NULL if no pointer can mean two chunks.
 */
struct walk walk_graph(struct graph *graph, const struct chunks *headers);
void free_walk(struct walk *walk);

struct back_edge {
    const uint8_t *next, *end;
    uint32_t from, to; /* places */
};

static inline struct back_edge back_edges_of(const struct walk *walk)
{
    return (struct back_edge){ .next = walk->back_edges,
                               .end = walk->back_edges + walk->back_edge_bytes };
}

FAST_PATH bool next_back_edge(struct back_edge *edge)
{
    if (edge->next == edge->end)
        return false;
    edge->from = moved_by(edge->from, read_number(&edge->next));
    edge->to = edge->from - (uint32_t)read_number(&edge->next);
    return true;
}

/* Short loops over a batch have many misses under way at once, which one long loop has not. */
enum { BACK_EDGE_BATCH = 128 };

struct back_edge_batch {
    size_t count;
    uint32_t from[BACK_EDGE_BATCH], to[BACK_EDGE_BATCH];
};

/* Takes only the edges that lead to a place from `low` up to but not at `high`. */
FAST_PATH bool next_back_edges(struct back_edge *edge, uint32_t low, uint32_t high,
                               struct back_edge_batch *batch)
{
    size_t count = 0;
    while (count < BACK_EDGE_BATCH && next_back_edge(edge)) {
        batch->from[count] = edge->from;
        batch->to[count] = edge->to;
        count += edge->to - low < high - low;
    }
    batch->count = count;
    return count != 0;
}

/* ---- direct_leaks.c ----
 * Tells direct leaks from what only they reach. */

/* A bit for each chunk: it is unreachable, and no chunk points to it but those in a cycle with it.
 * `cycle_leaders` gets an array by chunk, or NULL if none of those is in a cycle. The chunks of one
 * cycle all have 1 more than the number of one of them there, and any other has 0. The caller frees
 * both. */
uint64_t *find_direct_leaks(const struct graph *graph, uint32_t **cycle_leaders);

/* ---- ways.c ----
 * Shortest ways from the roots, along holding edges. */

struct ways;

/* Searches in another thread until the chunks that matter are known. The graph must not change. */
struct ways *begin_ways(const struct graph *graph);

/* For each chunk that is marked in `is_wanted`, and those on a shortest way to it: the node before
 * it. The caller frees that, and this frees `ways`. */
uint32_t *finish_ways(struct ways *ways, const uint64_t *is_wanted);

/* ---- dominators.c ----
 * A node's dominator is the nearest one without which it would be unreachable. */

/* Both by place, and both places. */
struct dominators {
    uint32_t *dominator; /* 0 for the roots, and for the chunks that several roots share */
    /* A structure is the chunks with one dominator that point to each other, as the nodes of a
     * doubly linked list do. Its first place stands for it. */
    uint32_t *structure;
};

/* Uses up the walk's `parent` and `first_source`. */
struct dominators find_dominators(struct walk *walk);
