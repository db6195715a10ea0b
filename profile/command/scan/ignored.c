/* Sets aside the leaks that the user's rules match, and what only those hold. */
#include "profile/command/names/ignore.h"
#include "profile/command/scan/analysis.h"
#include "profile/command/scan/resources.h"
#include "profile/inspect/snapshot/snapshot.h"

static bool is_leaked(const struct graph *graph, uint32_t chunk)
{
    return graph->ranks[chunk] == UNREACHED;
}

/* Adds to `is_reached` the leaks that it leads to, without passing any that `is_barred`. */
static void spread(const struct graph *graph, uint64_t *is_reached, const uint64_t *is_barred)
{
    uint32_t *waiting = NEW_ARRAY(uint32_t, graph->chunk_count), count = 0;
    for (uint32_t chunk = 0; chunk < graph->chunk_count; chunk++) {
        if (bitmap_get(is_reached, chunk))
            waiting[count++] = chunk;
    }
    while (count != 0) {
        for (struct edge edge = edges_of(graph, waiting[--count]); next_edge(&edge);) {
            if (edge.is_doubtful || !is_leaked(graph, edge.chunk) ||
                bitmap_get(is_reached, edge.chunk) || bitmap_get(is_barred, edge.chunk))
                continue;
            set_bit(is_reached, edge.chunk);
            waiting[count++] = edge.chunk;
        }
    }
    free_array(waiting);
}

/* The leaks that remain without the matched ones: those that no matched one leads to, and all that
 * these lead to on their own. */
static uint64_t *leaks_without(const struct graph *graph, const uint64_t *is_matched)
{
    uint64_t *is_below = NEW_BITMAP(graph->chunk_count), *remains = NEW_BITMAP(graph->chunk_count);
    for (size_t word = 0; word <= graph->chunk_count / WORD_BITS; word++)
        is_below[word] = is_matched[word];
    spread(graph, is_below, is_matched);
    for (uint32_t chunk = 0; chunk < graph->chunk_count; chunk++) {
        if (is_leaked(graph, chunk) && !bitmap_get(is_below, chunk))
            set_bit(remains, chunk);
    }
    spread(graph, remains, is_matched);
    free_array(is_below);
    return remains;
}

static uint64_t *match_samples(struct analysis *analysis)
{
    const struct survey *survey = analysis->survey;
    uint64_t *is_matched = NEW_BITMAP(survey->chunks.count);
    struct map answers = { 0 };
    for (size_t i = 0; i < survey->sample_count; i++) {
        const struct located_sample *at = &survey->samples[i];
        const struct profalloc_part *part =
            is_leaked(&survey->graph, at->chunk)
                ? pfa_snapshot_part_of(analysis->snapshot, &at->sample)
                : NULL;
        if (!part)
            continue;
        struct {
            bool is_known, is_ignored;
        } *answer = item_for(&analysis->scratch, &answers, (uintptr_t)part->site, sizeof *answer);
        if (!answer->is_known)
            answer->is_ignored = is_ignored(part->site->stack);
        answer->is_known = true;
        if (answer->is_ignored)
            set_bit(is_matched, at->chunk);
    }
    return is_matched;
}

/* The leaked chunks of one size. A sample of weight 10 stands for itself and for 9 without one. */
struct unsampled_share {
    double all, ignored; /* what its samples stand for, besides themselves */
    double owed;         /* to the ignored side, by the chunks so far */
};

static struct unsampled_share *share_of(struct analysis *analysis, struct map *shares,
                                        uint32_t chunk)
{
    return item_for(&analysis->scratch, shares, size_of_chunk(&analysis->survey->chunks, chunk),
                    sizeof(struct unsampled_share));
}

/* Without this the sites that remain would be charged with all of the unsampled chunks, even those
 * of a large ignored leak. */
static void share_out_unsampled(struct analysis *analysis, const uint64_t *is_unsampled,
                                uint64_t *remains)
{
    const struct survey *survey = analysis->survey;
    struct map shares = { 0 };
    for (size_t i = 0; i < survey->sample_count; i++) {
        const struct located_sample *at = &survey->samples[i];
        if (!is_leaked(&survey->graph, at->chunk))
            continue;
        struct unsampled_share *share = share_of(analysis, &shares, at->chunk);
        share->all += (double)at->sample.weight - 1;
        share->ignored += bitmap_get(remains, at->chunk) ? 0 : (double)at->sample.weight - 1;
    }
    for (uint32_t chunk = 0; chunk < survey->chunks.count; chunk++) {
        if (!bitmap_get(is_unsampled, chunk) || !bitmap_get(remains, chunk))
            continue;
        struct unsampled_share *share = share_of(analysis, &shares, chunk);
        share->owed += share->all > 0 ? share->ignored / share->all : 0;
        if (share->owed < 1)
            continue;
        share->owed--;
        bitmap_fill(remains, chunk, (size_t)chunk + 1, false);
        analysis->result->perhaps_not_ignored_bytes += size_of_chunk(&survey->chunks, chunk);
    }
}

static uint64_t *find_unsampled_leaks(const struct survey *survey)
{
    uint64_t *is_unsampled = NEW_BITMAP(survey->chunks.count);
    for (uint32_t chunk = 0; chunk < survey->chunks.count; chunk++) {
        if (is_leaked(&survey->graph, chunk))
            set_bit(is_unsampled, chunk);
    }
    for (size_t i = 0; i < survey->sample_count; i++)
        bitmap_fill(is_unsampled, survey->samples[i].chunk, (size_t)survey->samples[i].chunk + 1,
                    false);
    return is_unsampled;
}

uint64_t *set_ignored_leaks_aside(struct analysis *analysis)
{
    const struct survey *survey = analysis->survey;
    const struct chunks *chunks = &survey->chunks;
    uint64_t *is_set_aside = NEW_BITMAP(chunks->count);
    if (!has_ignore_rules())
        return is_set_aside;
    uint64_t *is_matched = match_samples(analysis), *is_unsampled = find_unsampled_leaks(survey);
    uint64_t *remains = leaks_without(&survey->graph, is_matched);
    share_out_unsampled(analysis, is_unsampled, remains);
    for (size_t word = 0; word <= chunks->count / WORD_BITS; word++)
        is_matched[word] |= is_unsampled[word];
    uint64_t *surely_remains = leaks_without(&survey->graph, is_matched);

    struct profalloc_scan *result = analysis->result;
    for (uint32_t chunk = 0; chunk < chunks->count; chunk++) {
        if (!is_leaked(&survey->graph, chunk) || bitmap_get(surely_remains, chunk))
            continue;
        if (bitmap_get(remains, chunk)) {
            result->perhaps_ignored_bytes += size_of_chunk(chunks, chunk);
        } else {
            set_bit(is_set_aside, chunk);
            result->ignored.bytes += size_of_chunk(chunks, chunk);
            result->ignored.chunks++;
        }
    }
    free_array(is_matched);
    free_array(is_unsampled);
    free_array(remains);
    free_array(surely_remains);
    return is_set_aside;
}
