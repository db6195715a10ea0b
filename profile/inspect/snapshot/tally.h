/* For the holders' shares, which are plain sums. */
#pragma once

#include "profile/inspect/snapshot/estimator.h"

static inline void pfa_amount_finish(struct profalloc_amount *amount)
{
    struct profalloc_usage row = { 0 };
    pfa_allow_for(&row, amount);
    *amount = pfa_with_margins(*amount, &row);
}
