/* The sign of one is a pointer to spare. If A is an empty header and B follows it, then B has two
 * pointers and A has none. If B is empty too, each has its neighbour's pointer, and the spare one
 * is at the end of their run. */
#include "profile/command/scan/graph/graph.h"

#include "profile/command/scan/resources.h"

struct pointer_counts {
    uint64_t *has_one, *has_two; /* by chunk, without the pointers on stacks */
    uint64_t *is_on_stack;
};

/* A real leak is hidden if it is taken for a header, so it must be tiny and hold nothing more. */
static bool may_be_header(const struct graph *graph, const struct chunks *chunks,
                          const uint64_t *is_reached, uint32_t chunk)
{
    if (bitmap_get(is_reached, chunk) || size_of_chunk(chunks, chunk) > LARGEST_HEADER)
        return false;
    for (struct edge edge = edges_of(graph, chunk); next_edge(&edge);) {
        if (!edge.is_doubtful && !bitmap_get(is_reached, edge.chunk))
            return false;
    }
    return true;
}

static struct pointer_counts count_pointers(const struct graph *graph)
{
    struct pointer_counts counts = { NEW_BITMAP(graph->chunk_count), NEW_BITMAP(graph->chunk_count),
                                     NEW_BITMAP(graph->chunk_count) };
    for (uint32_t node = 0; node < graph->node_count; node++) {
        /* The areas that were cut into variables still have their edges. */
        if (node >= graph->chunk_count && graph->ranks[node] == UNREACHED)
            continue;
        for (struct edge edge = edges_of(graph, node); next_edge(&edge);) {
            if (edge.is_doubtful && edge.chunk == node) /* see drop_edge */
                continue;
            if (node >= graph->chunk_count && graph->ranks[node] != LASTING)
                set_bit(counts.is_on_stack, edge.chunk);
            else
                set_bit(bitmap_get(counts.has_one, edge.chunk) ? counts.has_two : counts.has_one,
                        edge.chunk);
        }
    }
    return counts;
}

/* Stacks are full of copies, so one there is a spare only for the chunk right before. */
static bool has_spare_pointer_after(const struct chunks *chunks, const uint64_t *is_reached,
                                    struct pointer_counts counts, uint32_t header)
{
    uint64_t size = size_of_chunk(chunks, header), end = address_of_chunk(chunks, header) + size;
    for (uint32_t next = header + 1; chunk_at(chunks, end) == next && bitmap_get(is_reached, next);
         next++, end += size) {
        if (bitmap_get(counts.has_two, next) ||
            (next == header + 1 && bitmap_get(counts.has_one, next) &&
             bitmap_get(counts.is_on_stack, next)))
            return true;
        if (size_of_chunk(chunks, next) != size)
            break;
    }
    return false;
}

void doubt_empty_payloads(const struct graph *graph, const struct chunks *chunks,
                          const uint64_t *is_reached, uint64_t *is_doubted)
{
    struct pointer_counts counts = { 0 };
    for (uint32_t chunk = 0; chunk + 1 < graph->chunk_count; chunk++) {
        if (!bitmap_get(is_reached, chunk + 1) || !may_be_header(graph, chunks, is_reached, chunk))
            continue;
        if (!counts.has_one)
            counts = count_pointers(graph);
        if (!bitmap_get(counts.has_one, chunk) &&
            has_spare_pointer_after(chunks, is_reached, counts, chunk))
            set_bit(is_doubted, chunk);
    }
    free_array(counts.has_one);
    free_array(counts.has_two);
    free_array(counts.is_on_stack);
}
