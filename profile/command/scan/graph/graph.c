/* Grows the graph as nodes and edges are added. */
#include "profile/command/scan/graph/graph.h"

#include "profile/command/scan/resources.h"

#include <string.h>

/* How far the arrays are asked for ahead of need. */
enum { EDGE_STEP = MIB, NODE_STEP = 64 * KIB };

void reserve_edges(struct graph *graph, size_t bytes)
{
    graph->edge_room = graph->edge_bytes + bytes + EDGE_STEP;
    graph->edges = grow_array(graph->edges, graph->edge_room, 1);
}

uint32_t end_node(struct graph *graph)
{
    uint32_t node = graph->node_count++;
    if (UNLIKELY(graph->node_count >= graph->node_room)) {
        graph->node_room += NODE_STEP;
        graph->first_edge = grow_array(graph->first_edge, graph->node_room, sizeof(uint32_t));
        graph->ranks = grow_array(graph->ranks, graph->node_room, 1);
        if (!graph->edges)
            reserve_edges(graph, 0);
    }
    while (UNLIKELY(graph->edge_bytes >> 32 > graph->wrap_count))
        *APPEND(graph->wraps, graph->wrap_count) = graph->node_count;
    graph->first_edge[graph->node_count] = (uint32_t)graph->edge_bytes;
    graph->last_offset = 0;
    return node;
}

void free_graph(struct graph *graph)
{
    free_array(graph->edges);
    free_array(graph->first_edge);
    free_array(graph->wraps);
    free_array(graph->ranks);
}

void append_graph(struct graph *graph, struct graph *later)
{
    size_t start = graph->edge_bytes;
    if (later->edge_bytes != 0) {
        reserve_edges(graph, later->edge_bytes);
        memcpy(graph->edges + start, later->edges, later->edge_bytes);
    }
    while (graph->node_count < later->node_count) {
        graph->edge_bytes =
            start + (size_t)(edges_start(later, graph->node_count + 1) - later->edges);
        end_node(graph);
    }
    free_graph(later);
}
