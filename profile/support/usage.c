/* Adds rows. Variances add, and a margin's square is a multiple of one, plus its allowance's. */
#include "profile/support/usage.h"

#include "alloc/base/base.h"
#include "profile/support/math.h"

/* `shared` is the allowance that both margins include, as far as they are that wide. */
static double add_margins(double a, double b, double shared)
{
    if (a == 0 || b == 0)
        return a + b;
    shared = LESSER(shared, LESSER(a, b));
    return square_root(a * a + b * b - shared * shared);
}

/* An exact snapshot adds millions of these. */
FAST_PATH void add_amount(struct profalloc_amount *sum, const struct profalloc_amount *amount,
                          double shared_bytes, double shared_count)
{
    sum->bytes += amount->bytes;
    sum->count += amount->count;
    sum->samples += amount->samples;
    if (amount->bytes_margin + amount->count_margin == 0)
        return;
    sum->bytes_margin = add_margins(sum->bytes_margin, amount->bytes_margin, shared_bytes);
    sum->count_margin = add_margins(sum->count_margin, amount->count_margin, shared_count);
}

void pfa_amount_add(struct profalloc_amount *sum, const struct profalloc_amount *amount)
{
    add_amount(sum, amount, 0, 0);
}

/* Lies between the two, so that a mean age never passes the oldest. */
static double mean_of(double a, double a_weight, double b, double b_weight)
{
    if (a_weight <= 0 || b_weight <= 0)
        return a_weight > 0 ? a : b_weight > 0 ? b : GREATER(a, b);
    return LESSER((a * a_weight + b * b_weight) / (a_weight + b_weight), GREATER(a, b));
}

static double freed_count(const struct profalloc_usage *usage)
{
    return usage->unscaled_allocated.count - usage->unscaled_live.count;
}

void pfa_usage_add(struct profalloc_usage *sum, const struct profalloc_usage *row)
{
    sum->mean_lifetime =
        mean_of(sum->mean_lifetime, freed_count(sum), row->mean_lifetime, freed_count(row));
    sum->mean_age =
        mean_of(sum->mean_age, sum->unscaled_live.count, row->mean_age, row->unscaled_live.count);
    sum->oldest_age = GREATER(sum->oldest_age, row->oldest_age);
    if (row->live.samples != 0 &&
        (sum->live.samples == 0 || row->smallest_live < sum->smallest_live))
        sum->smallest_live = row->smallest_live;
    if (row->allocated.samples != 0 &&
        (sum->allocated.samples == 0 || row->smallest_allocated < sum->smallest_allocated))
        sum->smallest_allocated = row->smallest_allocated;
    sum->largest_live = GREATER(sum->largest_live, row->largest_live);
    sum->largest_allocated = GREATER(sum->largest_allocated, row->largest_allocated);
    sum->untouched += row->untouched;

    double bytes = LESSER(sum->bytes_allowance, row->bytes_allowance);
    double count = LESSER(sum->count_allowance, row->count_allowance);
    sum->bytes_allowance = GREATER(sum->bytes_allowance, row->bytes_allowance);
    sum->count_allowance = GREATER(sum->count_allowance, row->count_allowance);
#define ADD(amount) add_amount(&sum->amount, &row->amount, bytes, count)
    ADD(live);
    ADD(allocated);
    ADD(live_since_mark);
    ADD(allocated_since_mark);
    ADD(change);
    ADD(at_peak);
    ADD(pinned);
    ADD(unreachable);
    ADD(directly_unreachable);
    ADD(unscaled_live);
    ADD(unscaled_allocated);
}

static void bound_amount(struct profalloc_amount *row, const struct profalloc_amount *total)
{
    double more_bytes = total->bytes + total->bytes_margin - row->bytes;
    double more_count = total->count + total->count_margin - row->count;
    row->bytes_margin = LESSER(row->bytes_margin, GREATER(row->bytes, more_bytes));
    row->count_margin = LESSER(row->count_margin, GREATER(row->count, more_count));
}

void pfa_bound_margins(struct profalloc_usage *row, const struct profalloc_usage *total)
{
#define BOUND(amount) bound_amount(&row->amount, &total->amount)
    BOUND(live);
    BOUND(allocated);
    BOUND(live_since_mark);
    BOUND(allocated_since_mark);
    BOUND(at_peak);
    BOUND(pinned);
    BOUND(unreachable);
    BOUND(directly_unreachable);
}
