/* Adds up the estimates of sites, types or parts, with their margins. */
#pragma once

#include "profile/report/text/report.h"

/* Starts zeroed. */
struct row_sum {
    struct profalloc_amount amount;
    double bytes_allowance, count_allowance; /* in each squared margin, for a sample not drawn */
};

/* `amount` is of `usage`, and rests on other samples than the sum so far. */
void pfa_add_to_sum(const struct report *report, struct row_sum *sum,
                    const struct profalloc_usage *usage, const struct profalloc_amount *amount);
