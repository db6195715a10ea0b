/* Sums of finished rows, for any snapshot: one just taken, one read from a file, or a merged one.
 */
#pragma once

#include "profalloc.h"

/* A margin is this many standard deviations, within which 95% of a normal distribution lies. */
#define DEVIATIONS 1.96

/* Both take rows with no allocation in common. `sum` starts zeroed. Rows that split one size class
 * err in opposite directions, so the margin of their sum is on the safe side. */
void pfa_amount_add(struct profalloc_amount *sum, const struct profalloc_amount *amount);
/* Better than adding each amount, since it counts the rows' allowances once. */
void pfa_usage_add(struct profalloc_usage *sum, const struct profalloc_usage *row);

/* Narrows a row's margins to what its total allows. A row of 700 KiB in a total of 750 KiB is at
 * most 50 KiB too low and 700 KiB too high, so no margin above 700 KiB says anything. A change is
 * left alone, since other rows may have shrunk. */
void pfa_bound_margins(struct profalloc_usage *row, const struct profalloc_usage *total);
