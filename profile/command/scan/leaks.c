/* Counts the unreachable chunks, and has the snapshot split them among its rows. */
#include "profile/command/scan/analysis.h"
#include "profile/command/scan/graph/reach.h"
#include "profile/command/scan/resources.h"
#include "profile/inspect/snapshot/snapshot.h"

static void add_leak(struct analysis *analysis, uint32_t chunk, const struct sample *sample,
                     bool is_direct)
{
    struct profalloc_scan *result = analysis->result;
    uint64_t size = size_of_chunk(&analysis->survey->chunks, chunk);
    result->unreachable.bytes += size;
    result->unreachable.chunks++;
    result->directly_unreachable.bytes += is_direct ? size : 0;
    result->directly_unreachable.chunks += is_direct;
    pfa_snapshot_add_leak(analysis->snapshot, size, sample, is_direct);
}

void count_leaks(struct analysis *analysis)
{
    const struct survey *survey = analysis->survey;
    const struct chunks *chunks = &survey->chunks;
    uint64_t *is_direct = find_direct_leaks(&survey->graph, &analysis->cycle_leaders);
    uint64_t *is_ignored = analysis->is_ignored = set_ignored_leaks_aside(analysis);
    uint64_t *is_done = NEW_BITMAP(chunks->count);
    for (size_t i = 0; i < survey->sample_count; i++) {
        uint32_t chunk = survey->samples[i].chunk;
        if (survey->graph.ranks[chunk] == UNREACHED && !bitmap_get(is_ignored, chunk))
            add_leak(analysis, chunk, &survey->samples[i].sample, bitmap_get(is_direct, chunk));
        set_bit(is_done, chunk);
    }
    for (uint32_t chunk = 0; chunk < chunks->count; chunk++) {
        if (survey->graph.ranks[chunk] == UNREACHED && !bitmap_get(is_done, chunk) &&
            !bitmap_get(is_ignored, chunk))
            add_leak(analysis, chunk, NULL, bitmap_get(is_direct, chunk));
    }
    free_array(is_done);
    free_array(is_direct);
    allocated(pfa_snapshot_finish_leaks(analysis->snapshot) ? analysis : NULL);
    analysis->result->live = (struct chunk_count){ chunks->bytes, chunks->count };
}
