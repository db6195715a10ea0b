/* The squares of independent margins add. But each row's margin allows for one more sample than it
 * has (see tally.c), and a sum must allow for one in all, or it would widen with every small row.
 */
#include "profile/report/text/sums.h"

#include "alloc/slab/size_class.h"
#include "profile/support/math.h"

#define SQUARED_DEVIATIONS (1.96 * 1.96)
/* A saved profile has rounded margins. */
#define ROUNDING 1.01

/* The sample allowed for is an average one, or one of the smallest size if the margin has room. */
static void widen(double *margin, double *largest_allowance, double added, uint64_t samples,
                  double unseen)
{
    double square = added * added, average = square / ((double)GREATER(samples, 1) + 1);
    double allowance = unseen <= square * ROUNDING ? GREATER(average, unseen) : average;
    allowance = LESSER(allowance, square);
    *margin = square_root(*margin * *margin + square - LESSER(allowance, *largest_allowance));
    *largest_allowance = GREATER(allowance, *largest_allowance);
}

void pfa_add_to_sum(const struct report *report, struct row_sum *sum,
                    const struct profalloc_usage *usage, const struct profalloc_amount *amount)
{
    double rate = (double)report->snapshot->sample_rate;
    double size = (double)GREATER(usage->smallest_allocated, MINIMUM_ALIGNMENT);
    double weight = rate > 1 ? 1 / one_minus_exp_of_minus(size / rate) : 1;
    double unseen = SQUARED_DEVIATIONS * weight * (weight - 1);
    widen(&sum->amount.bytes_margin, &sum->bytes_allowance, amount->bytes_margin, amount->samples,
          unseen * size * size);
    widen(&sum->amount.count_margin, &sum->count_allowance, amount->count_margin, amount->samples,
          unseen);
    sum->amount.bytes += amount->bytes;
    sum->amount.count += amount->count;
    sum->amount.samples += amount->samples;
}
