/* Estimates from the samples among some chunks, whose usable bytes are known exactly. A sample
 * stands for itself, which is certain, and for others: only those are scaled to fit. */
#pragma once

#include "profile/record/amount.h"
#include "profile/support/math.h"

/* Starts zeroed. In usable bytes. */
struct fit {
    double sampled, inferred, variance;
};

static inline void add_to_fit(struct fit *fit, const struct sample *sample, uint64_t usable_size)
{
    double size = (double)usable_size;
    fit->sampled += size;
    fit->inferred += ((double)sample->weight - 1) * size;
    fit->variance += count_variance_of(sample) * size * size;
}

/* Far more than the samples allow for is left to no site: it is of sizes that went unsampled. */
static inline double scale_of_fit(const struct fit *fit, uint64_t exact_bytes)
{
    enum { MOST_DEVIATIONS = 3 };
    double unsampled = GREATER((double)exact_bytes - fit->sampled, 0);
    bool is_plausible = unsampled - fit->inferred <= MOST_DEVIATIONS * square_root(fit->variance);
    return is_plausible && fit->inferred > 0 ? unsampled / fit->inferred : 1;
}

/* Its margins hold variances. */
static inline struct profalloc_amount fitted_amount(const struct sample *sample, double scale)
{
    struct profalloc_amount amount = amount_of_sample(sample);
    amount.count = 1 + ((double)sample->weight - 1) * scale;
    amount.bytes = amount.count * (double)sample->requested_size;
    amount.bytes_margin *= scale;
    amount.count_margin *= scale;
    return amount;
}
