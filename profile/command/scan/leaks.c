/* Counts the unreachable chunks, and splits them by site, type and thread as their samples say. */
#include "profile/command/scan/analysis.h"
#include "profile/command/scan/array.h"
#include "profile/command/scan/fit.h"
#include "profile/command/scan/graph/direct_leaks.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/inspect/snapshot/tally.h"

/* The direct leaks, or the others. */
struct class_of_leaks {
    struct chunk_count exact;
    struct fit fit;
    struct profalloc_amount estimate;
    double estimated_usable_bytes;
    uint64_t samples, sampled_requested_bytes;
};

static void add_to_usage(const struct profalloc_usage *finished, struct profalloc_amount amount,
                         bool is_direct)
{
    struct profalloc_usage *usage = (struct profalloc_usage *)finished;
    amount_add(&usage->unreachable, amount);
    if (is_direct)
        amount_add(&usage->directly_unreachable, amount);
}

/* The live figures were fitted to another total. */
static void finish_within(struct profalloc_amount *amount, const struct profalloc_amount *live)
{
    amount->bytes = LESSER(amount->bytes, live->bytes);
    amount->count = LESSER(amount->count, live->count);
    pfa_amount_finish(amount);
}

static void finish_usage(const struct profalloc_usage *finished)
{
    struct profalloc_usage *usage = (struct profalloc_usage *)finished;
    finish_within(&usage->unreachable, &usage->live);
    finish_within(&usage->directly_unreachable, &usage->live);
}

static void finish_usages(const struct profalloc_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->site_count; i++) {
        finish_usage(snapshot->sites[i]->usage);
        for (size_t j = 0; j < snapshot->sites[i]->part_count; j++)
            finish_usage(snapshot->sites[i]->parts[j]->usage);
    }
    for (size_t i = 0; i < snapshot->type_count; i++)
        finish_usage(snapshot->types[i]->usage);
    for (size_t i = 0; i < snapshot->thread_count; i++)
        finish_usage(snapshot->threads[i]->usage);
}

/* The count is exact. Of the bytes only the rounding of the unsampled chunks is estimated, which is
 * less than 16 bytes or a fifth of each. */
static struct profalloc_amount total_of(const struct class_of_leaks *leaks)
{
    double unsampled = (double)leaks->exact.bytes - leaks->fit.sampled;
    double sampled = (double)leaks->sampled_requested_bytes;
    double inferred = leaks->estimated_usable_bytes - leaks->fit.sampled;
    double share = inferred >= 1 ? LESSER((leaks->estimate.bytes - sampled) / inferred, 1) : 1;
    double rounding = unsampled / 5 + 16 * (double)(leaks->exact.chunks - leaks->samples);
    return (struct profalloc_amount){ .bytes = sampled + unsampled * GREATER(share, 0),
                                      .count = (double)leaks->exact.chunks,
                                      .bytes_margin = LESSER(rounding, unsampled),
                                      .samples = leaks->samples };
}

static void split_by_samples(struct analysis *analysis, const uint64_t *is_direct,
                             const uint64_t *is_set_aside, struct class_of_leaks *classes)
{
    const struct survey *survey = analysis->survey;
    const struct located_sample *end = survey->samples + survey->sample_count;
    for (const struct located_sample *at = survey->samples; at < end; at++) {
        if (survey->graph.ranks[at->chunk] == UNREACHED && !bitmap_get(is_set_aside, at->chunk))
            add_to_fit(&classes[bitmap_get(is_direct, at->chunk)].fit, &at->sample,
                       size_of_chunk(&survey->chunks, at->chunk));
    }
    double scales[] = { scale_of_fit(&classes[0].fit, classes[0].exact.bytes),
                        scale_of_fit(&classes[1].fit, classes[1].exact.bytes) };
    for (const struct located_sample *at = survey->samples; at < end; at++) {
        if (survey->graph.ranks[at->chunk] != UNREACHED || bitmap_get(is_set_aside, at->chunk))
            continue;
        bool direct = bitmap_get(is_direct, at->chunk);
        struct class_of_leaks *leaks = &classes[direct];
        struct profalloc_amount amount = fitted_amount(&at->sample, scales[direct]);
        amount_add(&leaks->estimate, amount);
        leaks->estimated_usable_bytes +=
            amount.count * (double)size_of_chunk(&survey->chunks, at->chunk);
        leaks->samples++;
        leaks->sampled_requested_bytes += at->sample.requested_size;
        const struct profalloc_part *part = pfa_snapshot_part_of(analysis->snapshot, &at->sample);
        if (!part)
            continue;
        add_to_usage(part->usage, amount, direct);
        add_to_usage(part->site->usage, amount, direct);
        add_to_usage(part->type->usage, amount, direct);
        add_to_usage(part->thread->usage, amount, direct);
    }
}

void count_leaks(struct analysis *analysis)
{
    const struct survey *survey = analysis->survey;
    const struct chunks *chunks = &survey->chunks;
    uint64_t *is_direct = find_direct_leaks(&survey->graph);
    uint64_t *is_set_aside = set_ignored_leaks_aside(analysis);
    struct class_of_leaks classes[2] = { 0 };
    for (uint32_t chunk = 0; chunk < chunks->count; chunk++) {
        if (survey->graph.ranks[chunk] != UNREACHED || bitmap_get(is_set_aside, chunk))
            continue;
        struct chunk_count *exact = &classes[bitmap_get(is_direct, chunk)].exact;
        exact->chunks++;
        exact->bytes += size_of_chunk(chunks, chunk);
    }
    split_by_samples(analysis, is_direct, is_set_aside, classes);
    free_array(is_set_aside);
    free_array(is_direct);
    finish_usages(analysis->snapshot);
    add_to_usage(analysis->snapshot->total, total_of(&classes[false]), false);
    add_to_usage(analysis->snapshot->total, total_of(&classes[true]), true);

    struct profalloc_scan *result = analysis->result;
    result->live = (struct chunk_count){ chunks->bytes, chunks->count };
    result->unreachable = result->directly_unreachable = classes[true].exact;
    result->unreachable.bytes += classes[false].exact.bytes;
    result->unreachable.chunks += classes[false].exact.chunks;
}
