/* The arithmetic of growth. docs/inspecting.md has the reasoning. */
#pragma once

#include "alloc/base/base.h"
#include "profalloc.h"

enum side { EARLIER, LATER, SIDES };

/* One site, type, thread or part, or the whole heap, in both snapshots. Starts zeroed. */
struct figures {
    struct profalloc_usage sides[SIDES];
    bool has_side[SIDES];
    /* Sums over its parts, with variances in place of margins. Two snapshots do not say which
     * chunks were freed, so they only bound how much of what is live is new. */
    struct profalloc_amount least_new, most_new, least_old;
};

/* How the two snapshots are related. */
struct period {
    bool is_one_process;
    double seconds; /* between them, if so */
};

/* Adds an estimate that rests on other samples. Both have margins, as in a snapshot. */
void add_estimate(struct profalloc_amount *sum, const struct profalloc_amount *amount);
void add_side(struct figures *figures, enum side side, const struct profalloc_usage *usage);

/* For a part that has both its sides: adds its bounds to each of `sums`. */
void add_bounds(const struct figures *part, struct period period, struct figures *const *sums,
                size_t count);

/* Returns the later side, with its since-mark figures taken from the earlier. */
const struct profalloc_usage *finish_figures(struct figures *figures, struct period period);
