/* Sums for one row of a snapshot. Until they are finished, an amount's margins hold variances and
 * a usage's means hold weighted totals. */
#pragma once

#include "profalloc.h"
#include "profile/record/account.h"

/* Starts zeroed. */
struct tally {
    struct profalloc_usage usage;
    double freed_count;
};

static inline struct profalloc_amount amount_of_sum(struct sum sum)
{
    return (struct profalloc_amount){ .bytes = (double)sum.bytes,
                                      .count = (double)sum.scaled_count / COUNT_SCALE,
                                      .samples = sum.samples };
}

static inline struct profalloc_amount amount_of_sample(const struct sample *sample)
{
    struct profalloc_amount amount = amount_of_sum(sum_of_sample(sample));
    double size = (double)sample->requested_size;
    amount.count_margin = count_variance_of(sample);
    amount.bytes_margin = amount.count_margin * size * size;
    return amount;
}

static inline void amount_add(struct profalloc_amount *total, struct profalloc_amount amount)
{
    total->bytes += amount.bytes;
    total->count += amount.count;
    total->bytes_margin += amount.bytes_margin;
    total->count_margin += amount.count_margin;
    total->samples += amount.samples;
}

struct profalloc_amount pfa_amount_allocated(const struct account *account);

void pfa_amount_finish(struct profalloc_amount *amount);

void pfa_tally_add_live(struct tally *tally, const struct sample *sample, uint64_t now);
/* After its live samples. */
void pfa_tally_add_history(struct tally *tally, const struct account *account, uint64_t peak);

void pfa_tally_add(struct tally *total, const struct tally *tally);
void pfa_tally_finish(struct tally *tally);
