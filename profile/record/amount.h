/* Samples and accounts as public amounts, whose margins still hold variances. */
#pragma once

#include "profalloc.h"
#include "profile/record/account.h"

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

static inline struct profalloc_amount amount_allocated(const struct account *account)
{
    struct profalloc_amount amount = amount_of_sum(sum_read(&account->allocated));
    amount.bytes_margin = account->bytes_variance;
    amount.count_margin = account->count_variance;
    return amount;
}
