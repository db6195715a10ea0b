/* The semi-NCA algorithm, without recursion. Places are the order of a depth-first walk. Of the
 * reversed graph only the edges that lead to an earlier place are stored, which in a tree is none.
 */
#include "profile/command/scan/graph/dominators.h"

#include "profile/command/inspect/inspect.h"
#include "profile/command/scan/array.h"

#include <string.h>

struct work {
    const struct graph *graph;
    struct dominators result; /* until the last step, `dominator` is the parent in the walk */
    /* By place. Once a place is done, the least `semi` from it up to but not at its `ancestor`. */
    uint32_t *label;
    uint32_t *ancestor;
    uint32_t *sources; /* the later places that point to each place, one list after another */
    /* By place: where its sources start; once it is done, its semidominator. */
    uint32_t *semi;
    size_t source_count;
};

/* Gives places to a root and all that it reaches. Parents are the way back. */
static void walk_from(struct work *work, uint32_t root, uint32_t *nodes, const uint8_t **resumes)
{
    const struct graph *graph = work->graph;
    uint32_t *place = work->result.place, *parent = work->result.dominator;
    uint32_t current = place[root] = work->result.count++;
    size_t depth = 0;
    for (struct edge edge = edges_of(graph, root);;) {
        if (!next_holding_edge(graph, &edge)) {
            if (depth == 0)
                return;
            edge = edges_of(graph, nodes[--depth]);
            edge.next = resumes[depth];
            current = place[edge.node];
        } else if (place[edge.chunk] == 0) {
            /* A node with no edge left need not be come back to, so a list takes no stack. */
            if (edge.next != edge.end) {
                nodes[depth] = edge.node;
                resumes[depth++] = edge.next;
            }
            parent[work->result.count] = current;
            current = place[edge.chunk] = work->result.count++;
            edge = edges_of(graph, edge.chunk);
        }
    }
}

static void give_places(struct work *work)
{
    const struct graph *graph = work->graph;
    uint32_t *nodes = NEW_ARRAY(uint32_t, graph->node_count);
    const uint8_t **resumes = NEW_ARRAY(const uint8_t *, graph->node_count);
    for (uint32_t root = graph->chunk_count; root < graph->node_count; root++) {
        if (graph->ranks[root] != UNREACHED)
            walk_from(work, root, nodes, resumes);
    }
    free_array(nodes);
    free_array(resumes);
}

/* An edge from an earlier place only bounds the semidominator. The others are counted. */
static void count_sources(struct work *work)
{
    const struct graph *graph = work->graph;
    const uint32_t *place = work->result.place;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        uint32_t from = place[node];
        for (struct edge edge = edges_of(graph, node); from && next_holding_edge(graph, &edge);) {
            uint32_t to = place[edge.chunk];
            if (from > to)
                work->semi[to]++;
            else
                work->label[to] = LESSER(work->label[to], from);
        }
    }
}

static void list_sources(struct work *work)
{
    const struct graph *graph = work->graph;
    const uint32_t *place = work->result.place;
    for (uint32_t at = 0; at < work->result.count; at++) {
        work->source_count += work->semi[at];
        work->semi[at] = (uint32_t)work->source_count;
    }
    if (work->source_count > UINT32_MAX)
        GIVE_UP("cannot scan: the heap has more than 4 billion pointers that lead back");
    work->sources = NEW_ARRAY(uint32_t, work->source_count);
    for (uint32_t node = 0; node < graph->chunk_count && work->source_count != 0; node++) {
        uint32_t from = place[node];
        for (struct edge edge = edges_of(graph, node); from && next_holding_edge(graph, &edge);) {
            if (from > place[edge.chunk])
                work->sources[--work->semi[place[edge.chunk]]] = from;
        }
    }
}

/* The least semidominator on the way up from a place, among those after `current`. Halves the way.
 */
FAST_PATH uint32_t least_above(struct work *work, uint32_t at, uint32_t current)
{
    uint32_t *label = work->label, *ancestor = work->ancestor, least = UINT32_MAX;
    for (; at > current; at = ancestor[at]) {
        uint32_t above = ancestor[at];
        if (above > current) {
            label[at] = LESSER(label[at], label[above]);
            ancestor[at] = ancestor[above];
        }
        least = LESSER(least, label[at]);
    }
    return least;
}

static void find_semidominators(struct work *work)
{
    enum { AHEAD = 16 };
    size_t source = work->source_count;
    for (uint32_t at = work->result.count; --at != 0;) {
        uint32_t least = work->label[at];
        while (source > work->semi[at]) {
            if (source > AHEAD) {
                __builtin_prefetch(&work->ancestor[work->sources[source - AHEAD]]);
                __builtin_prefetch(&work->label[work->sources[source - AHEAD]]);
            }
            uint32_t found = least_above(work, work->sources[--source], at);
            least = LESSER(least, found);
        }
        work->semi[at] = work->label[at] = least;
    }
}

/* A dominator is the first of the parent's dominators that is not after the semidominator. Each
 * place also has a jump further up, of a length that makes the climb logarithmic: otherwise a long
 * list whose nodes an array points to would take quadratic time. */
static void climb_to_dominators(struct work *work)
{
    uint32_t *dominator = work->result.dominator, *depth = work->label, *jump = work->ancestor;
    depth[0] = jump[0] = 0;
    for (uint32_t at = 1; at < work->result.count; at++) {
        uint32_t above = dominator[at], semi = work->semi[at];
        while (above > semi)
            above = jump[above] > semi ? jump[above] : dominator[above];
        dominator[at] = above;
        depth[at] = depth[above] + 1;
        bool are_jumps_equal =
            depth[above] - depth[jump[above]] == depth[jump[above]] - depth[jump[jump[above]]];
        jump[at] = are_jumps_equal ? jump[jump[above]] : above;
    }
}

static uint32_t *copy_of_parents(const struct work *work)
{
    size_t count = work->result.count;
    return memcpy(NEW_ARRAY(uint32_t, count), work->result.dominator, count * sizeof(uint32_t));
}

struct dominators find_dominators(const struct graph *graph)
{
    struct work work = { .graph = graph,
                         .result = { .count = 1,
                                     .place = NEW_ARRAY(uint32_t, graph->node_count),
                                     .dominator = NEW_ARRAY(uint32_t, graph->node_count + 1) } };
    give_places(&work);
    work.label = copy_of_parents(&work);
    work.semi = NEW_ARRAY(uint32_t, work.result.count);
    count_sources(&work);
    list_sources(&work);
    work.ancestor = copy_of_parents(&work);
    find_semidominators(&work);
    climb_to_dominators(&work);
    free_array(work.label);
    free_array(work.ancestor);
    free_array(work.sources);
    free_array(work.semi);
    return work.result;
}

uint32_t *nodes_by_place(const struct graph *graph, const struct dominators *dominators)
{
    uint32_t *nodes = NEW_ARRAY(uint32_t, dominators->count);
    for (uint32_t node = 0; node < graph->node_count; node++)
        nodes[dominators->place[node]] = node;
    return nodes;
}
