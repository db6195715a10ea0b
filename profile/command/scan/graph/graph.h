/* Who points to whom. The first nodes are the chunks, by their numbers; the rest are places outside
 * the heap. Edges lead only to chunks, and take about four bytes each. */
#pragma once

#include "profile/command/scan/graph/chunks.h"

/* How firmly a node is held, best first. Only the pointers of its best rank decide who holds it. */
enum rank {
    UNREACHED,
    LASTING,  /* from a global, a thread-local or a mapping */
    FLEETING, /* from a stack or a register, where a pointer may be stale */
    DOUBTFUL, /* through an edge that may only mark the end of some chunk, or be stale */
};

/* Starts zeroed. */
struct graph {
    uint32_t chunk_count, node_count;
    /* Each edge is two numbers: how many bytes it lies after the one before, with a bit for doubt;
     * and how far the chunk is from the node, with a bit for the sign. */
    uint8_t *edges;
    size_t edge_bytes, edge_room;
    uint32_t *first_edge; /* by node, without the multiples of 4 GiB */
    uint32_t *wraps;      /* the nodes at which another 4 GiB of edges have gone by */
    uint32_t wrap_count, node_room;
    uint64_t last_offset; /* of the node that is being added */
    uint8_t *ranks;       /* by node: set for the roots, and then by walk_graph */
};

/* Ends the node that the edges since the last one belong to, and returns its number. */
uint32_t end_node(struct graph *graph);
/* The edges move only when there is no room for the longest. */
void reserve_edges(struct graph *graph, size_t bytes);
void free_graph(struct graph *graph);

/* An empty graph whose nodes begin at that number, to be appended to the one that ends there. */
static inline struct graph graph_from(uint32_t first_node)
{
    return (struct graph){ .node_count = first_node, .node_room = first_node };
}

/* Frees `later`, whose ranks must not be set. */
void append_graph(struct graph *graph, struct graph *later);

enum { LONGEST_EDGE = 2 * sizeof(uint64_t) };

/* A number takes a byte for every seven bits, up to 56. Its lowest set bit tells how many, so that
 * reading it takes no branch. Reading and writing both touch a whole word. */
FAST_PATH uint8_t *write_number(uint8_t *out, uint64_t number)
{
    number %= (uint64_t)1 << 56;
    unsigned extra_bytes = highest_bit(number | 1) / 7;
    uint64_t word = (number * 2 + 1) << extra_bytes;
    __builtin_memcpy(out, &word, sizeof word);
    return out + 1 + extra_bytes;
}

FAST_PATH uint64_t read_number(const uint8_t **in)
{
    uint64_t word;
    __builtin_memcpy(&word, *in, sizeof word);
    unsigned bytes = 1 + lowest_bit(word);
    *in += bytes;
    return word << (WORD_BITS - 8 * bytes) >> (WORD_BITS - 7 * bytes);
}

/* With a bit for the sign. */
FAST_PATH uint64_t distance_between(uint64_t from, uint64_t to)
{
    return (to - from) * 2 ^ -(uint64_t)(to < from);
}

FAST_PATH uint32_t moved_by(uint32_t from, uint64_t distance)
{
    return (uint32_t)(from + (distance / 2 ^ -(distance % 2)));
}

/* `offset` is the pointer's place in the node, and must not fall within one node. */
FAST_PATH void add_edge(struct graph *graph, uint64_t offset, uint32_t chunk, bool is_doubtful)
{
    if (UNLIKELY(graph->edge_bytes + LONGEST_EDGE > graph->edge_room))
        reserve_edges(graph, LONGEST_EDGE);
    uint64_t node = graph->node_count, gap = offset - graph->last_offset;
    uint8_t *edges = graph->edges, *out = edges + graph->edge_bytes;
    out = write_number(out, gap * 2 + is_doubtful);
    out = write_number(out, distance_between(node, chunk));
    graph->edge_bytes = (size_t)(out - edges);
    graph->last_offset = offset;
}

static inline void doubt_edge(uint8_t *start)
{
    unsigned doubt_bit = 1 + lowest_bit(*start);
    start[doubt_bit / 8] |= (uint8_t)(1U << doubt_bit % 8);
}

/* Makes a chunk's doubtful edge lead to that chunk itself, in as many bytes as it had. */
static inline void drop_edge(uint8_t *start)
{
    uint8_t *distance = start + 1 + lowest_bit(*start);
    unsigned extra_bytes = lowest_bit(*distance);
    __builtin_memset(distance + 1, 0, extra_bytes);
    *distance = (uint8_t)(1U << extra_bytes);
}

/* A place among a node's edges. The last three fields describe the edge that was read last. */
struct edge {
    const uint8_t *next, *end;
    uint32_t node;
    uint32_t chunk;
    bool is_doubtful;
    uint64_t offset;
};

FAST_PATH const uint8_t *edges_start(const struct graph *graph, uint32_t node)
{
    uint64_t wraps = 0;
    while (UNLIKELY(wraps < graph->wrap_count) && graph->wraps[wraps] <= node)
        wraps++;
    return graph->edges + (wraps << 32 | graph->first_edge[node]);
}

FAST_PATH struct edge edges_of(const struct graph *graph, uint32_t node)
{
    return (struct edge){ .next = edges_start(graph, node),
                          .end = edges_start(graph, node + 1),
                          .node = node };
}

FAST_PATH bool next_edge(struct edge *edge)
{
    if (edge->next == edge->end)
        return false;
    uint64_t gap = read_number(&edge->next), distance = read_number(&edge->next);
    edge->offset += gap / 2;
    edge->is_doubtful = gap % 2;
    edge->chunk = moved_by(edge->node, distance);
    return true;
}

/* The next edge that is of the best rank for its chunk. The node must have been reached. */
FAST_PATH bool next_holding_edge(const struct graph *graph, struct edge *edge)
{
    while (next_edge(edge)) {
        unsigned rank = graph->ranks[edge->node];
        if (edge->is_doubtful && rank != DOUBTFUL)
            continue;
        /* No rank is better than LASTING, which saves looking at the chunk's. */
        if (rank == LASTING || rank == graph->ranks[edge->chunk])
            return true;
    }
    return false;
}

/* The next edge that surely leads to a leak. */
static inline bool next_leaked_edge(const struct graph *graph, struct edge *edge)
{
    while (next_edge(edge)) {
        if (!edge->is_doubtful && graph->ranks[edge->chunk] == UNREACHED)
            return true;
    }
    return false;
}

/* For a traversal that will come to `queue[at]` and the entries after it. */
FAST_PATH void prefetch_edges(const struct graph *graph, const uint32_t *queue, size_t at,
                              size_t end)
{
    enum { NEAR = 8, FAR = 16 };
    if (at + FAR < end) {
        const uint8_t *start = edges_start(graph, queue[at + NEAR]);
        __builtin_prefetch(&graph->first_edge[queue[at + FAR]]);
        __builtin_prefetch(&graph->ranks[queue[at + NEAR]]);
        __builtin_prefetch(start);
        __builtin_prefetch(start + LONGEST_EDGE);
    }
}

/* ---- stale.c ----
 * Tells the pointers that a reused chunk still has from its last use, where it can. */

/* Makes an edge doubtful if few chunks of its size have a pointer at its offset, and the lasting
 * roots reach its chunk without such edges. So it changes who holds a chunk, but never whether it
 * is held. The roots have their ranks. */
void doubt_stale_edges(struct graph *graph, const struct chunks *chunks);

/* ---- empty_payloads.c ----
 * A program may hold a chunk only by a pointer past its header: to a flexible array, or to what new
 * T[n] returns. If the payload is empty, that is the chunk's end, and the next chunk's start.  */

/* No header is larger. Each pointer to the start of such a chunk is an edge, even a repeated one.
 */
enum { LARGEST_HEADER = 64 };

/* Sets the bit in `is_doubted` of each unreached chunk that may be held in that way. */
void doubt_empty_payloads(const struct graph *graph, const struct chunks *chunks,
                          const uint64_t *is_reached, uint64_t *is_doubted);
