/* Judges a figure against a limit, allowing for all that the profile may have missed. */
#pragma once

#include "profalloc.h"

#include <stdbool.h>

enum measure { MEASURE_LIVE, MEASURE_PEAK, MEASURE_UNREACHABLE, MEASURE_COUNT };

/* The best first. */
enum verdict { WITHIN, UNDECIDED, OVER };

struct judgement {
    enum verdict verdict;
    double bytes, least, most;
    const char *doubt; /* if undecided, the cause and the way out */
};

const struct profalloc_amount *measured(const struct profalloc_usage *usage, enum measure measure);

/* `is_chosen` is by site index, or NULL for the whole heap. */
struct judgement judge(const struct profalloc_snapshot *snapshot, const bool *is_chosen,
                       enum measure measure, uint64_t limit);

/* ---- selection.c ----
 * Finds the sites that have a function in their stack. */

/* Sets `is_chosen` by site index, and returns how many sites there are. A C++ name needs neither
 * its arguments nor its outer scopes. Letter case counts only if some site matches with it. */
size_t choose_sites(const struct profalloc_snapshot *snapshot, const char *function,
                    bool *is_chosen);
