/* Sums for one row of a snapshot. Until they are finished, an amount's margins hold variances and
 * a usage's means hold weighted totals. */
#pragma once

#include "profalloc.h"
#include "profile/record/amount.h"

/* Starts zeroed. */
struct tally {
    struct profalloc_usage usage;
    double freed_count;
};

void pfa_amount_finish(struct profalloc_amount *amount);

/* After its live samples. */
void pfa_tally_add_history(struct tally *tally, const struct account *account, uint64_t peak);

void pfa_tally_add(struct tally *total, const struct tally *tally);

/* What a row's margins depend on besides its own samples. */
struct calibration {
    double rate; /* 0 if every allocation was recorded */
    /* Of the sum of all rows, had it not been scaled to the allocator's count; 0 if it was not. */
    double live_variance, peak_variance;
    bool has_mark;
};

/* `is_total` says that it has chunks of the smallest size, whether or not one was sampled. */
void pfa_tally_finish(struct tally *tally, const struct calibration *calibration, bool is_total);
