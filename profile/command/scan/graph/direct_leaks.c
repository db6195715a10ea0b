/* Finds the cycles among the chunks that no root reaches. */
#include "profile/command/scan/graph/reach.h"

#include "profile/command/scan/resources.h"

/* Tarjan's strongly connected components, without recursion, since a leaked list may be long. */
struct cycles {
    const struct graph *graph;
    /* By chunk: 0 until it is visited, then the lowest visit that it is known to lead back to, and
     * CLOSED once its component is complete. */
    uint32_t *lowest;
    uint32_t *open; /* the chunks of the incomplete components, by visit */
    uint32_t open_count;
    struct visit {
        const uint8_t *next_edge;
        uint32_t number; /* its place in `open`, from 1 */
    } * path;
    size_t depth;
    uint64_t *is_pointed_to; /* from another component */
    uint32_t *leader;        /* by chunk: the first of its component */
};

#define CLOSED UINT32_MAX

static void begin_visit(struct cycles *cycles, uint32_t chunk)
{
    cycles->open[cycles->open_count++] = chunk;
    cycles->lowest[chunk] = cycles->open_count;
    cycles->path[cycles->depth++] = (struct visit){ .next_edge = edges_start(cycles->graph, chunk),
                                                    .number = cycles->open_count };
}

/* For an edge to a chunk that has been visited. */
static void note_edge(struct cycles *cycles, uint32_t from, uint32_t to)
{
    if (cycles->lowest[to] == CLOSED)
        set_bit(cycles->is_pointed_to, cycles->leader[to]);
    else
        cycles->lowest[from] = LESSER(cycles->lowest[from], cycles->lowest[to]);
}

static void end_visit(struct cycles *cycles)
{
    uint32_t number = cycles->path[--cycles->depth].number, chunk = cycles->open[number - 1];
    for (bool is_leader = cycles->lowest[chunk] == number;
         is_leader && cycles->open_count >= number;) {
        uint32_t member = cycles->open[--cycles->open_count];
        cycles->lowest[member] = CLOSED;
        cycles->leader[member] = chunk;
    }
    if (cycles->depth != 0)
        note_edge(cycles, cycles->open[cycles->path[cycles->depth - 1].number - 1], chunk);
}

static void continue_visit(struct cycles *cycles)
{
    struct visit *visit = &cycles->path[cycles->depth - 1];
    struct edge edge = edges_of(cycles->graph, cycles->open[visit->number - 1]);
    for (edge.next = visit->next_edge; next_leaked_edge(cycles->graph, &edge);) {
        if (cycles->lowest[edge.chunk] == 0) {
            visit->next_edge = edge.next;
            begin_visit(cycles, edge.chunk);
            return;
        }
        note_edge(cycles, edge.node, edge.chunk);
    }
    end_visit(cycles);
}

static uint32_t *direct_cycles(struct cycles *cycles, const uint64_t *is_direct)
{
    uint32_t count = cycles->graph->chunk_count, *leaders = NULL;
    for (uint32_t chunk = 0; chunk < count; chunk++) {
        if (!bitmap_get(is_direct, chunk) || cycles->leader[chunk] == chunk)
            continue;
        leaders = leaders ? leaders : NEW_ARRAY(uint32_t, count);
        leaders[chunk] = leaders[cycles->leader[chunk]] = cycles->leader[chunk] + 1;
    }
    return leaders;
}

uint64_t *find_direct_leaks(const struct graph *graph, uint32_t **cycle_leaders)
{
    uint32_t count = graph->chunk_count;
    struct cycles cycles = { .graph = graph,
                             .lowest = NEW_ARRAY(uint32_t, count),
                             .open = NEW_ARRAY(uint32_t, count),
                             .path = NEW_ARRAY(struct visit, count),
                             .is_pointed_to = NEW_BITMAP(count),
                             .leader = NEW_ARRAY(uint32_t, count) };
    for (uint32_t chunk = 0; chunk < count; chunk++) {
        if (graph->ranks[chunk] == UNREACHED && cycles.lowest[chunk] == 0)
            begin_visit(&cycles, chunk);
        while (cycles.depth != 0)
            continue_visit(&cycles);
    }
    uint64_t *is_direct = NEW_BITMAP(count);
    for (uint32_t chunk = 0; chunk < count; chunk++) {
        if (graph->ranks[chunk] == UNREACHED &&
            !bitmap_get(cycles.is_pointed_to, cycles.leader[chunk]))
            set_bit(is_direct, chunk);
    }
    free_array(cycles.lowest);
    free_array(cycles.open);
    free_array(cycles.path);
    *cycle_leaders = direct_cycles(&cycles, is_direct);
    free_array(cycles.is_pointed_to);
    free_array(cycles.leader);
    return is_direct;
}
