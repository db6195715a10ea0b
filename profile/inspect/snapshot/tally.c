/* The arithmetic of estimates and their margins. */
#include "profile/inspect/snapshot/tally.h"

#include "profile/record/mark.h"
#include "profile/support/math.h"

/* 95% of a normal distribution lies within this many standard deviations. */
#define DEVIATIONS 1.96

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

void pfa_amount_finish(struct profalloc_amount *amount)
{
    /* A run that drew few samples also underestimates its variance. Allowing for one more
     * brings the coverage at 30 samples from 93% to 95%. */
    double allowance = 1 + 1 / (double)GREATER(amount->samples, 1);
    amount->bytes_margin = DEVIATIONS * square_root(amount->bytes_margin * allowance);
    amount->count_margin = DEVIATIONS * square_root(amount->count_margin * allowance);
}

static void widen(uint64_t *smallest, uint64_t *largest, bool is_first, uint64_t low, uint64_t high)
{
    *smallest = is_first ? low : LESSER(*smallest, low);
    *largest = GREATER(*largest, high);
}

void pfa_tally_add_live(struct tally *tally, const struct sample *sample, uint64_t now)
{
    struct profalloc_usage *usage = &tally->usage;
    struct profalloc_amount amount = amount_of_sample(sample);
    double age = (double)(GREATER(now, sample->birth) - sample->birth) / NANOSECONDS_PER_SECOND;
    widen(&usage->smallest_live, &usage->largest_live, usage->live.samples == 0,
          sample->requested_size, sample->requested_size);
    amount_add(&usage->live, amount);
    if (sample->birth > pfa_mark_time)
        amount_add(&usage->live_since_mark, amount);
    usage->mean_age += age * amount.count;
    usage->oldest_age = GREATER(usage->oldest_age, age);
}

void pfa_tally_add_history(struct tally *tally, const struct account *account, uint64_t peak)
{
    struct profalloc_usage *usage = &tally->usage;
    tally->freed_count = amount_of_sum(pfa_account_freed(account)).count;
    usage->mean_lifetime =
        (account->own_frees.lifetime + account->other_frees.lifetime) / NANOSECONDS_PER_SECOND;
    usage->allocated = amount_allocated(account);
    if (usage->allocated.samples != 0)
        widen(&usage->smallest_allocated, &usage->largest_allocated, true, account->smallest,
              account->largest);
    usage->at_peak = amount_of_sum(pfa_account_at_peak(account, peak));

    struct baseline baseline = account->baseline ? *account->baseline : (struct baseline){ 0 };
    usage->allocated_since_mark = without(usage->allocated, baseline.allocated);
    /* Samples that were live then and still are cancel, and add nothing to the variance. */
    usage->change = without(baseline.live, without(usage->live, usage->live_since_mark));
    usage->change.bytes = 0 - usage->change.bytes;
    usage->change.count = 0 - usage->change.count;
    amount_add(&usage->change, usage->live_since_mark);
}

#define EACH_AMOUNT(apply)                                                                        \
    apply(live) apply(allocated) apply(live_since_mark) apply(allocated_since_mark) apply(change) \
        apply(at_peak) apply(pinned)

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
    EACH_AMOUNT(ADD)
    sum->mean_lifetime += usage->mean_lifetime;
    sum->mean_age += usage->mean_age;
    sum->oldest_age = GREATER(sum->oldest_age, usage->oldest_age);
    total->freed_count += tally->freed_count;
}

void pfa_tally_finish(struct tally *tally)
{
    struct profalloc_usage *usage = &tally->usage;
#define FINISH(amount) pfa_amount_finish(&usage->amount);
    EACH_AMOUNT(FINISH)
    usage->mean_lifetime = tally->freed_count > 0 ? usage->mean_lifetime / tally->freed_count : 0;
    usage->mean_age = usage->live.count > 0 ? usage->mean_age / usage->live.count : 0;
}
