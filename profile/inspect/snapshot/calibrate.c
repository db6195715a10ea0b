/* A sample stands for itself, which is certain, and for its weight less one other chunks. Only
 * those are scaled, so a block that was sure to be sampled stays as it is. docs/sampling.md has the
 * mathematics. */
#include "profile/inspect/snapshot/calibrate.h"

#include "profile/support/math.h"

/* With fewer samples expected there is often none to scale, and scaling the rest would be a bias.
 */
#define LEAST_EXPECTED_SAMPLES 3.5
/* A count that is further from the samples holds what they must not, such as a hook's memory. */
#define MOST_DEVIATIONS 6

/* The bytes of some amounts. */
struct split {
    double sampled, inferred, variance;
};

static double inferred_share(const struct profalloc_amount *amount)
{
    double samples = (double)amount->samples;
    return amount->count > samples ? 1 - samples / amount->count : 0;
}

static void add_to_split(struct split *split, const struct profalloc_amount *amount)
{
    double inferred = amount->bytes * inferred_share(amount);
    split->inferred += inferred;
    split->sampled += amount->bytes - inferred;
    split->variance += amount->bytes_margin;
}

/* What the inferred bytes need multiplying by to reach `total`; negative if they cannot. */
static double scale_to_reach(struct split split, double total, double rate)
{
    double unsampled = GREATER(total - split.sampled, 0);
    double deviation = square_root(GREATER(split.variance, (unsampled + rate) * rate));
    bool is_plausible = __builtin_fabs(unsampled - split.inferred) <= MOST_DEVIATIONS * deviation;
    return is_plausible && split.inferred >= rate / 8 ? unsampled / split.inferred : -1;
}

/* Returns what it added. A variance grows with the bytes that it is about. */
static struct profalloc_amount scale_amount(struct profalloc_amount *amount, double scale)
{
    double growth = (scale - 1) * inferred_share(amount);
    struct profalloc_amount added = { amount->bytes * growth, amount->count * growth,
                                      amount->bytes_margin * (scale - 1),
                                      amount->count_margin * (scale - 1), 0 };
    amount_add(amount, added);
    return added;
}

static void scale_live(struct profalloc_usage *usage, double scale)
{
    amount_add(&usage->allocated, scale_amount(&usage->live, scale));
    amount_add(&usage->allocated_since_mark, scale_amount(&usage->live_since_mark, scale));
    scale_amount(&usage->pinned, scale);
}

static struct profalloc_usage *usage_at(const struct draft *draft, size_t index)
{
    return &((struct part_row *)draft->parts.items[index])->tally.usage;
}

/* The free bytes that survivors pin are some of those in slabs. */
static void bound_pinned(struct draft *draft)
{
    double pinned = 0, most = (double)draft->memory.slab_free;
    for (size_t i = 0; i < draft->parts.count; i++)
        pinned += usage_at(draft, i)->pinned.bytes;
    for (size_t i = 0; pinned > most && i < draft->parts.count; i++) {
        struct profalloc_amount *amount = &usage_at(draft, i)->pinned;
        amount->bytes *= most / pinned;
        amount->bytes_margin *= most / pinned * most / pinned;
    }
}

/* Returns the variance of the samples' sum, or 0 if they stay as they are. */
static double calibrate_live(struct draft *draft, double total, double rate)
{
    struct split live = { 0 };
    for (size_t i = 0; i < draft->parts.count; i++)
        add_to_split(&live, &usage_at(draft, i)->live);
    double scale = scale_to_reach(live, total, rate);
    if (scale < 0 || total - live.sampled < LEAST_EXPECTED_SAMPLES * rate)
        return 0;
    for (size_t i = 0; i < draft->parts.count; i++)
        scale_live(usage_at(draft, i), scale);
    struct profalloc_memory *memory = &draft->memory;
    uint64_t in_chunks = memory->live + memory->rounding;
    double rounding = (double)memory->rounding * total / (live.sampled + live.inferred);
    memory->rounding = (uint64_t)LESSER(rounding, (double)in_chunks);
    memory->live = in_chunks - memory->rounding;
    return live.variance * scale;
}

static double calibrate_peak(struct draft *draft, double total, double rate)
{
    struct split at_peak = { 0 };
    for (size_t i = 0; i < draft->parts.count; i++)
        add_to_split(&at_peak, &usage_at(draft, i)->at_peak);
    double scale = scale_to_reach(at_peak, total, rate);
    for (size_t i = 0; scale >= 0 && i < draft->parts.count; i++)
        scale_amount(&usage_at(draft, i)->at_peak, scale);
    return scale >= 0 ? at_peak.variance * scale : 0;
}

struct calibration pfa_draft_calibrate(struct draft *draft, const struct peak_reading *peak)
{
    const struct profalloc_snapshot *snapshot = &draft->snapshot;
    struct calibration result = { .rate = snapshot->is_exact ? 0 : (double)snapshot->sample_rate,
                                  .has_mark = snapshot->mark_time != 0 };
    if (!snapshot->is_exact && !snapshot->has_gaps && snapshot->lost_samples == 0) {
        double live = (double)draft->census->live_usable_bytes * peak->requested_share;
        result.live_variance = calibrate_live(draft, live, result.rate);
        /* The peak is reported in steps, so a heap that is at its highest may be past it. */
        if (live > (double)peak->bytes && result.live_variance != 0) {
            for (size_t i = 0; i < draft->parts.count; i++)
                usage_at(draft, i)->at_peak = usage_at(draft, i)->live;
            result.peak_variance = result.live_variance;
        } else if (peak->is_counted) {
            result.peak_variance = calibrate_peak(draft, (double)peak->bytes, result.rate);
        }
    }
    bound_pinned(draft);
    return result;
}
