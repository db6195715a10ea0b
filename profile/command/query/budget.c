/* The range in which the true figure lies. docs/inspecting.md has the reasoning. */
#include "profile/command/query/budget.h"

#include "profile/command/command.h"
#include "profile/inspect/snapshot/command_results.h"
#include "profile/support/math.h"
#include "profile/support/usage.h"

enum {
    /* Three times the rate goes unsampled with probability exp(-3), which is 5%. */
    UNSEEN_INTERVALS = 3,
    /* In standard deviations. A sampled peak is the highest of many noisy readings. */
    PEAK_SHORTFALL = 2,
    PEAK_EXCESS = 5,
};

/* How far a peak that the allocator counted may be off, beside the margin of its samples. */
#define COUNTED_PEAK_SHARE 0.03
#define COUNTED_PEAK_STEP ((double)MIB)

const struct profalloc_amount *measured(const struct profalloc_usage *usage, enum measure measure)
{
    if (measure == MEASURE_UNREACHABLE)
        return &usage->unreachable;
    return measure == MEASURE_LIVE ? &usage->live : &usage->at_peak;
}

/* The rate may have been higher earlier, which shows as variance for each byte allocated. */
static double widest_rate(const struct profalloc_snapshot *snapshot)
{
    const struct profalloc_amount *allocated = &snapshot->total->allocated;
    double deviation = allocated->bytes_margin / 2;
    double past = allocated->bytes >= 1 ? deviation * deviation / allocated->bytes : 0;
    double present = snapshot->sample_rate > 1 ? (double)snapshot->sample_rate : 0;
    return snapshot->is_exact ? 0 : GREATER(past, present);
}

static struct judgement range_of(const struct profalloc_snapshot *snapshot,
                                 struct profalloc_amount amount, enum measure measure,
                                 bool is_whole)
{
    const struct profalloc_amount *peak = &snapshot->total->at_peak;
    /* The allocator's count of the live heap misses nothing. */
    bool is_counted = snapshot->is_counted && is_whole && measure == MEASURE_LIVE;
    double rate = is_counted ? 0 : widest_rate(snapshot);
    double below = amount.bytes_margin, above = amount.bytes_margin;
    if (measure == MEASURE_PEAK) {
        /* Whatever the sizes, an estimate's variance is at most its bytes times the rate. */
        double deviation = square_root(amount.bytes * rate);
        below = GREATER(below, PEAK_EXCESS * deviation);
        above = GREATER(above, PEAK_SHORTFALL * deviation);
    }
    /* The first release gave a peak no margin, and did not count it. */
    if (measure == MEASURE_PEAK && peak->bytes_margin != 0 && !snapshot->has_gaps) {
        double most_error =
            amount.bytes_margin + GREATER(COUNTED_PEAK_SHARE * peak->bytes, COUNTED_PEAK_STEP);
        below = LESSER(below, most_error);
        above = LESSER(above, most_error);
    }
    return (struct judgement){ .bytes = amount.bytes,
                               .least = GREATER(amount.bytes - below, 0),
                               .most = amount.bytes + above + UNSEEN_INTERVALS * rate };
}

static struct judgement judge_estimate(const struct profalloc_snapshot *snapshot,
                                       const bool *is_chosen, enum measure measure, uint64_t limit)
{
    struct profalloc_amount sum = { 0 }, cut = { 0 }, unsampled = { 0 };
    if (!is_chosen)
        sum = *measured(snapshot->total, measure);
    for (size_t i = 0; is_chosen && i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        if (site->stack->is_unsampled)
            pfa_amount_add(&unsampled, measured(site->usage, measure));
        else if (is_chosen[i])
            pfa_amount_add(&sum, measured(site->usage, measure));
        else if (site->stack->is_truncated || site->stack->frame_count == 0)
            pfa_amount_add(&cut, measured(site->usage, measure));
    }
    struct judgement result = range_of(snapshot, sum, measure, !is_chosen);
    result.most += unsampled.bytes + unsampled.bytes_margin; /* any function may have made them */
    double budget = (double)limit;
    if (snapshot->has_gaps || snapshot->sample_rate == 0)
        result.doubt = "sampling was off for a time; profile with it on throughout";
    else if (snapshot->lost_samples != 0)
        result.doubt = "samples were lost for want of memory; profile with more memory";
    else if (result.most > budget)
        result.doubt =
            "the margin straddles the limit; profile with a lower rate, such as --rate 1";
    else if (result.most + cut.bytes + cut.bytes_margin > budget)
        result.doubt =
            "stacks that were cut short may hide the function; profile with a larger --stack-depth";
    result.most += cut.bytes + cut.bytes_margin;
    result.verdict = result.least > budget ? OVER : result.doubt ? UNDECIDED : WITHIN;
    return result;
}

/* Narrows the range of the whole heap's leaks, or that of some function's, by the scan's count. */
static struct judgement judge_leaks(const struct profalloc_snapshot *snapshot,
                                    struct judgement estimate, bool is_whole, uint64_t limit)
{
    const struct profalloc_scan *scan = snapshot->scan;
    double total = (double)scan->unreachable.bytes, budget = (double)limit;
    struct judgement result =
        is_whole ? (struct judgement){ .bytes = total, .least = total, .most = total } : estimate;
    result.most = LESSER(result.most, total) + (double)scan->perhaps_not_ignored_bytes;
    result.least = GREATER(result.least - (double)scan->perhaps_ignored_bytes, 0);
    if (scan->perhaps_ignored_bytes + scan->perhaps_not_ignored_bytes != 0 && result.most > budget)
        result.doubt = "some leaks have no stack or no known holder, so --ignore may or may not "
                       "cover them; give the flag to profalloc run, or profile with --rate 1";
    /* What was not seen can only make leaks false. */
    if (scan->unseen && result.most > budget) {
        result.least = 0;
        result.doubt = new_text("the scan could not see %s, which may point to them", scan->unseen);
    }
    if (total + (double)scan->perhaps_not_ignored_bytes <= budget)
        result.doubt = NULL;
    result.verdict = result.least > budget ? OVER : result.doubt ? UNDECIDED : WITHIN;
    return result;
}

struct judgement judge(const struct profalloc_snapshot *snapshot, const bool *is_chosen,
                       enum measure measure, uint64_t limit)
{
    struct judgement estimate = judge_estimate(snapshot, is_chosen, measure, limit);
    return measure == MEASURE_UNREACHABLE ? judge_leaks(snapshot, estimate, !is_chosen, limit)
                                          : estimate;
}
