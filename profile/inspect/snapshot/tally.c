/* The arithmetic of estimates and their margins. */
#include "profile/inspect/snapshot/tally.h"

#include "profile/support/math.h"
#include "profile/support/usage.h"

/* The samples of `whole` that are not in `part`. */
static struct profalloc_amount without(struct profalloc_amount whole, struct profalloc_amount part)
{
    if (whole.samples <= part.samples)
        return (struct profalloc_amount){ 0 };
    return (struct profalloc_amount){ whole.bytes - part.bytes, whole.count - part.count,
                                      whole.bytes_margin - part.bytes_margin,
                                      whole.count_margin - part.count_margin,
                                      whole.samples - part.samples };
}

/* Requested sizes vary within a size class, so even a counted total keeps this much variance. */
#define VARIANCE_OF_ROUNDING 0.02

/* A run that drew few samples also underestimates its variance. Allowing for one more, an average
 * one or else `unseen`, brings the coverage at 30 samples from 93% to 95%. */
static double margin_of(double variance, uint64_t samples, double unseen)
{
    double average = variance / (double)GREATER(samples, 1);
    return DEVIATIONS * square_root(variance + (samples != 0 ? GREATER(average, unseen) : 0));
}

static void finish_allowing_for(struct profalloc_amount *amount, struct profalloc_amount unseen)
{
    amount->bytes_margin = margin_of(amount->bytes_margin, amount->samples, unseen.bytes_margin);
    amount->count_margin = margin_of(amount->count_margin, amount->samples, unseen.count_margin);
}

void pfa_amount_finish(struct profalloc_amount *amount)
{
    finish_allowing_for(amount, (struct profalloc_amount){ 0 });
}

static void widen(uint64_t *smallest, uint64_t *largest, bool is_first, uint64_t low, uint64_t high)
{
    *smallest = is_first ? low : LESSER(*smallest, low);
    *largest = GREATER(*largest, high);
}

void pfa_tally_add_history(struct tally *tally, const struct account *account, uint64_t peak)
{
    struct profalloc_usage *usage = &tally->usage;
    tally->freed_count = amount_of_sum(pfa_account_freed(account)).count;
    usage->mean_lifetime =
        (account->own_frees.lifetime + account->other_frees.lifetime) / NANOSECONDS_PER_SECOND;
    usage->unscaled_live = usage->live;
    usage->unscaled_allocated = usage->allocated = amount_allocated(account);
    if (usage->allocated.samples != 0)
        widen(&usage->smallest_allocated, &usage->largest_allocated, true, account->smallest,
              account->largest);
    usage->at_peak = amount_of_sum(pfa_account_at_peak(account, peak));
    /* Its samples' weights are not kept, so they are taken to be like the account's others. */
    double inferred = usage->allocated.count - (double)usage->allocated.samples;
    double inferred_at_peak = usage->at_peak.count - (double)usage->at_peak.samples;
    if (inferred > 0 && inferred_at_peak > 0) {
        usage->at_peak.bytes_margin = usage->allocated.bytes_margin * inferred_at_peak / inferred;
        usage->at_peak.count_margin = usage->allocated.count_margin * inferred_at_peak / inferred;
    }

    struct baseline baseline = account->baseline ? *account->baseline : (struct baseline){ 0 };
    usage->allocated_since_mark = without(usage->allocated, baseline.allocated);
    /* Samples that were live then and still are cancel, and add nothing to the variance. */
    usage->change = without(baseline.live, without(usage->live, usage->live_since_mark));
    usage->change.bytes = 0 - usage->change.bytes;
    usage->change.count = 0 - usage->change.count;
    amount_add(&usage->change, usage->live_since_mark);
}

#define EACH_ESTIMATE(apply) \
    apply(live) apply(allocated) apply(live_since_mark) apply(allocated_since_mark) apply(at_peak)

#define EACH_UNSCALED(apply) apply(change) apply(unscaled_live) apply(unscaled_allocated)

void pfa_tally_add(struct tally *total, const struct tally *tally)
{
    struct profalloc_usage *sum = &total->usage;
    const struct profalloc_usage *usage = &tally->usage;
    if (usage->live.samples != 0)
        widen(&sum->smallest_live, &sum->largest_live, sum->live.samples == 0, usage->smallest_live,
              usage->largest_live);
    if (usage->allocated.samples != 0)
        widen(&sum->smallest_allocated, &sum->largest_allocated, sum->allocated.samples == 0,
              usage->smallest_allocated, usage->largest_allocated);
#define ADD(amount) amount_add(&sum->amount, usage->amount);
    EACH_UNSCALED(ADD)
    EACH_ESTIMATE(ADD)
    ADD(pinned)
    sum->mean_lifetime += usage->mean_lifetime;
    sum->mean_age += usage->mean_age;
    sum->oldest_age = GREATER(sum->oldest_age, usage->oldest_age);
    total->freed_count += tally->freed_count;
}

/* The errors of all rows add up to next to nothing once they are scaled to a count. So a row loses
 * the share of its variance that it has in that of their sum. Returns the loss. */
static double narrow(struct profalloc_amount *amount, double variance_of_sum)
{
    double share = variance_of_sum > 0 ? LESSER(amount->bytes_margin / variance_of_sum, 1) : 0;
    double loss = amount->bytes_margin * share * (1 - VARIANCE_OF_ROUNDING);
    amount->bytes_margin -= loss;
    return loss;
}

/* A sample of a row's smallest size. Beside a few large blocks, thousands of such chunks may well
 * have none, and then add nothing to the variance that the samples show. */
static struct profalloc_amount unseen_sample(const struct profalloc_usage *usage, double rate,
                                             bool is_total)
{
    bool was_recorded_whole =
        usage->allocated.count_margin == 0 && (double)usage->largest_allocated < rate && !is_total;
    if (rate <= 1 || was_recorded_whole)
        return (struct profalloc_amount){ 0 };
    /* A row that was sampled while the rate was still widening has not met today's rate. */
    const struct profalloc_amount *all = &usage->unscaled_allocated;
    double inferred = all->count - (double)all->samples;
    if (!is_total && inferred > 0 && (double)usage->largest_allocated < rate)
        rate = LESSER(rate, all->count_margin / inferred *
                                (double)GREATER(usage->largest_allocated, MINIMUM_ALIGNMENT));
    uint64_t size = GREATER(is_total ? 0 : usage->smallest_allocated, MINIMUM_ALIGNMENT);
    double weight = 1 / one_minus_exp_of_minus((double)size / rate);
    double variance = weight * (weight - 1);
    return (struct profalloc_amount){ .bytes_margin = variance * (double)size * (double)size,
                                      .count_margin = variance };
}

void pfa_tally_finish(struct tally *tally, const struct calibration *calibration, bool is_total)
{
    struct profalloc_usage *usage = &tally->usage;
    struct profalloc_amount unseen = unseen_sample(usage, calibration->rate, is_total);
    usage->allocated.bytes_margin -= narrow(&usage->live, calibration->live_variance);
    usage->allocated_since_mark.bytes_margin -=
        narrow(&usage->live_since_mark, calibration->live_variance);
    narrow(&usage->at_peak, calibration->peak_variance);
#define FINISH(amount) finish_allowing_for(&usage->amount, unseen);
    EACH_ESTIMATE(FINISH)
#define FINISH_PLAINLY(amount) pfa_amount_finish(&usage->amount);
    EACH_UNSCALED(FINISH_PLAINLY)
    pfa_amount_finish(&usage->pinned);
    if (!calibration->has_mark)
        usage->change = usage->live;
    usage->mean_lifetime = tally->freed_count > 0 ? usage->mean_lifetime / tally->freed_count : 0;
    usage->mean_age = usage->live.count > 0 ? usage->mean_age / usage->live.count : 0;
}
