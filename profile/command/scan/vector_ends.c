/* A std::vector whose capacity fills its chunk ends with a pointer to the start of the next chunk,
 * which would hide a leak there. The survey only doubts such a pointer, since a struct with two
 * adjacent buffers and a cursor looks the same. Samples tell the two apart: if the sampled buffers
 * at one place in chunks of one size were all allocated by std::vector, that place is a vector. */
#include "profile/command/scan/analysis.h"
#include "profile/command/scan/graph/graph.h"
#include "profile/command/scan/resources.h"
#include "profile/inspect/snapshot/snapshot.h"

#include <string.h>

enum evidence { OF_VECTOR = 1, OF_OTHER = 2 };

static enum evidence evidence_in(const struct profalloc_stack *stack)
{
    for (size_t i = 0; i < stack->frame_count && stack->frames[i] != stack->heading; i++) {
        const char *function = stack->frames[i]->function;
        if (function && (strstr(function, "::vector<") || strstr(function, "::_Vector_base<")))
            return OF_VECTOR;
    }
    return OF_OTHER;
}

/* Weighs the evidence for each place, or else drops the ends at those that are vectors. */
static void visit_ends(struct analysis *analysis, const uint8_t *by_chunk, struct map *by_place,
                       bool drops)
{
    const struct graph *graph = &analysis->survey->graph;
    const struct chunks *chunks = &analysis->survey->chunks;
    for (uint32_t node = 0; node < chunks->count; node++) {
        struct edge edge = edges_of(graph, node), buffer = { .chunk = NO_NODE };
        for (const uint8_t *start = edge.next; next_edge(&edge); start = edge.next) {
            if (!edge.is_doubtful)
                buffer = edge;
            if (!edge.is_doubtful || buffer.chunk == NO_NODE || edge.chunk != buffer.chunk + 1 ||
                edge.offset - buffer.offset > 2 * sizeof(uint64_t))
                continue;
            uint64_t place = hash_word(hash_word(size_of_chunk(chunks, node)) + buffer.offset) +
                             size_of_chunk(chunks, buffer.chunk);
            uint8_t *evidence = pfa_map_get(by_place, place);
            if (drops && evidence && *evidence == OF_VECTOR)
                drop_edge((uint8_t *)start);
            else if (!drops && by_chunk[buffer.chunk] != 0)
                *(uint8_t *)item_for(&analysis->scratch, by_place, place, 1) |=
                    by_chunk[buffer.chunk];
        }
    }
}

void drop_vector_ends(struct analysis *analysis)
{
    const struct survey *survey = analysis->survey;
    uint8_t *by_chunk = NEW_ARRAY(uint8_t, survey->chunks.count);
    struct map by_site = { 0 }, by_place = { 0 };
    bool has_vectors = false;
    for (size_t i = 0; i < survey->sample_count; i++) {
        const struct profalloc_part *part =
            pfa_snapshot_part_of(analysis->snapshot, &survey->samples[i].sample);
        if (!part)
            continue;
        uint8_t *evidence = item_for(&analysis->scratch, &by_site, (uintptr_t)part->site, 1);
        if (*evidence == 0)
            *evidence = (uint8_t)evidence_in(part->site->stack);
        by_chunk[survey->samples[i].chunk] = *evidence;
        has_vectors |= *evidence == OF_VECTOR;
    }
    if (has_vectors) {
        visit_ends(analysis, by_chunk, &by_place, false);
        visit_ends(analysis, by_chunk, &by_place, true);
    }
    free_array(by_chunk);
}
