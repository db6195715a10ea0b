/* A breadth-first walk that a helper begins and its caller finishes. */
#include "profile/command/scan/graph/reach.h"

#include "profile/command/scan/resources.h"

#include <string.h>

struct ways {
    const struct graph *graph;
    struct helper helper;
    _Atomic bool is_called_off;
    /* The helper alone uses the rest, until it is done. */
    uint32_t *queue, *before;
    uint64_t *is_seen;
    size_t at, end; /* in the queue */
};

FAST_PATH void visit_next(struct ways *ways)
{
    /* So that the queue takes little more memory than the nodes that wait in it. */
    enum { MOST_SPENT_ONE_IN = 8 };
    uint32_t *queue = ways->queue;
    if (ways->at > ways->end / MOST_SPENT_ONE_IN) {
        ways->end -= ways->at;
        memmove(queue, queue + ways->at, ways->end * sizeof *queue);
        ways->at = 0;
    }
    size_t at = ways->at++, end = ways->end;
    prefetch_edges(ways->graph, queue, at, end);
    for (struct edge edge = edges_of(ways->graph, queue[at]);
         next_holding_edge(ways->graph, &edge);) {
        if (bitmap_get(ways->is_seen, edge.chunk))
            continue;
        set_bit(ways->is_seen, edge.chunk);
        ways->before[edge.chunk] = edge.node;
        queue[end++] = edge.chunk;
    }
    ways->end = end;
}

static void *search_ahead(void *context)
{
    struct ways *ways = context;
    while (ways->at < ways->end && !ways->is_called_off)
        visit_next(ways);
    return NULL;
}

struct ways *begin_ways(const struct graph *graph)
{
    struct ways *ways = NEW_ARRAY(struct ways, 1);
    ways->graph = graph;
    ways->queue = NEW_ARRAY(uint32_t, graph->node_count);
    ways->before = NEW_ARRAY(uint32_t, graph->chunk_count);
    ways->is_seen = NEW_BITMAP(graph->chunk_count);
    for (uint32_t node = graph->chunk_count; node < graph->node_count; node++) {
        if (graph->ranks[node] != UNREACHED)
            ways->queue[ways->end++] = node;
    }
    ways->helper = start_helper(search_ahead, ways);
    return ways;
}

uint32_t *finish_ways(struct ways *ways, const uint64_t *is_wanted)
{
    size_t count = ways->graph->chunk_count;
    ways->is_called_off = true;
    await_helper(&ways->helper);
    for (size_t chunk = 0; (chunk = bitmap_find(is_wanted, chunk, count, true)) < count; chunk++) {
        while (ways->at < ways->end && !bitmap_get(ways->is_seen, chunk))
            visit_next(ways);
    }
    uint32_t *before = ways->before;
    free_array(ways->is_seen);
    free_array(ways->queue);
    free_array(ways);
    return before;
}
