/* Adds and subtracts estimates. That is done on variances, which add where margins do not.
 * Growth rests on the unscaled figures, in which a sample that both snapshots hold cancels. */
#include "profile/command/growth/figures.h"

#include "profile/support/math.h"

typedef struct profalloc_amount amount;

/* A margin's square over its variance, as pfa_amount_finish has it. */
static double margin_factor(amount value)
{
    return 1.96 * 1.96 * (1 + 1 / (double)GREATER(value.samples, 1));
}

static amount with_variances(amount value)
{
    value.bytes_margin *= value.bytes_margin / margin_factor(value);
    value.count_margin *= value.count_margin / margin_factor(value);
    return value;
}

static amount with_margins(amount value)
{
    value.bytes_margin = square_root(value.bytes_margin * margin_factor(value));
    value.count_margin = square_root(value.count_margin * margin_factor(value));
    return value;
}

#define EACH_FIELD(operation, a, b)                                              \
    ((amount){ operation((a).bytes, (b).bytes), operation((a).count, (b).count), \
               operation((a).bytes_margin, (b).bytes_margin),                    \
               operation((a).count_margin, (b).count_margin),                    \
               operation((a).samples, (b).samples) })
#define SUM(a, b) ((a) + (b))
#define EXCESS(a, b) ((a) > (b) ? (a) - (b) : 0)

static amount plus(amount a, amount b)
{
    return EACH_FIELD(SUM, a, b);
}

static amount excess(amount a, amount b)
{
    return EACH_FIELD(EXCESS, a, b);
}

static amount lesser(amount a, amount b)
{
    return EACH_FIELD(LESSER, a, b);
}

void add_estimate(amount *sum, const amount *more)
{
    *sum = with_margins(plus(with_variances(*sum), with_variances(*more)));
}

static double mean_of(double a, double a_weight, double b, double b_weight)
{
    return a_weight > 0 && b_weight > 0 ? (a * a_weight + b * b_weight) / (a_weight + b_weight)
                                        : GREATER(a, b);
}

/* 0 stands for none. */
static uint64_t smallest_of(uint64_t a, uint64_t b)
{
    return a != 0 && b != 0 ? LESSER(a, b) : GREATER(a, b);
}

void add_side(struct figures *figures, enum side side, const struct profalloc_usage *usage)
{
    struct profalloc_usage *sum = &figures->sides[side];
    if (!figures->has_side[side]) {
        figures->has_side[side] = true;
        *sum = *usage;
        return;
    }
    sum->mean_lifetime = mean_of(sum->mean_lifetime, sum->allocated.count - sum->live.count,
                                 usage->mean_lifetime, usage->allocated.count - usage->live.count);
    sum->mean_age = mean_of(sum->mean_age, sum->live.count, usage->mean_age, usage->live.count);
    sum->oldest_age = GREATER(sum->oldest_age, usage->oldest_age);
    sum->smallest_live = smallest_of(sum->smallest_live, usage->smallest_live);
    sum->largest_live = GREATER(sum->largest_live, usage->largest_live);
    sum->smallest_allocated = smallest_of(sum->smallest_allocated, usage->smallest_allocated);
    sum->largest_allocated = GREATER(sum->largest_allocated, usage->largest_allocated);
    add_estimate(&sum->live, &usage->live);
    add_estimate(&sum->allocated, &usage->allocated);
    add_estimate(&sum->unscaled_live, &usage->unscaled_live);
    add_estimate(&sum->unscaled_allocated, &usage->unscaled_allocated);
    add_estimate(&sum->at_peak, &usage->at_peak);
    add_estimate(&sum->pinned, &usage->pinned);
    add_estimate(&sum->unreachable, &usage->unreachable);
    add_estimate(&sum->directly_unreachable, &usage->directly_unreachable);
}

static amount allocated_between(const struct figures *figures, struct period period)
{
    amount then = with_variances(figures->sides[EARLIER].unscaled_allocated);
    amount now = with_variances(figures->sides[LATER].unscaled_allocated);
    /* Fewer samples than before mean that the earlier ones were moved to a sum of old history. */
    if (!period.is_one_process || now.samples < then.samples)
        return now;
    return now.samples == then.samples ? (amount){ 0 } : excess(now, then);
}

void add_bounds(const struct figures *part, struct period period, struct figures *const *sums,
                size_t count)
{
    amount then = with_variances(part->sides[EARLIER].unscaled_live);
    amount now = with_variances(part->sides[LATER].unscaled_live);
    amount most_old = { 0 }, least_old = { 0 };
    if (period.is_one_process && part->sides[LATER].oldest_age >= period.seconds) {
        most_old = lesser(now, then);
        least_old = lesser(excess(now, allocated_between(part, period)), most_old);
    }
    for (size_t i = 0; i < count; i++) {
        sums[i]->least_new = plus(sums[i]->least_new, excess(now, most_old));
        sums[i]->most_new = plus(sums[i]->most_new, excess(now, least_old));
        sums[i]->least_old = plus(sums[i]->least_old, least_old);
    }
}

/* Where memory turns over, no sample cancels, and the allocator's counts can say far more. */
static void prefer_counted_change(amount *change, const amount *then, const amount *now)
{
    double margin = square_root(then->bytes_margin * then->bytes_margin +
                                now->bytes_margin * now->bytes_margin);
    if (then->samples != 0 && now->samples != 0 && margin < change->bytes_margin / 2) {
        change->bytes = now->bytes - then->bytes;
        change->bytes_margin = margin;
    }
}

const struct profalloc_usage *finish_figures(struct figures *figures, struct period period)
{
    struct profalloc_usage *usage = &figures->sides[LATER];
    const amount *then = &figures->sides[EARLIER].unscaled_live;
    usage->allocated_since_mark = with_margins(allocated_between(figures, period));

    /* Samples that are surely in both snapshots cancel, and add nothing to the variance. */
    amount gone = excess(with_variances(*then), figures->least_old);
    usage->change = with_margins(plus(gone, figures->most_new));
    usage->change.bytes = usage->unscaled_live.bytes - then->bytes;
    usage->change.count = usage->unscaled_live.count - then->count;
    prefer_counted_change(&usage->change, &figures->sides[EARLIER].live, &usage->live);

    /* The lower bound, with a margin that reaches past the upper. */
    amount most = with_margins(figures->most_new), least = figures->least_new;
    usage->live_since_mark = (amount){
        .bytes = least.bytes,
        .count = least.count,
        .bytes_margin = most.bytes_margin + most.bytes - least.bytes,
        .count_margin = most.count_margin + most.count - least.count,
        .samples = most.samples,
    };
    return usage;
}
