/* Finds the sites that have a function in their stack. */
#pragma once

#include "profalloc.h"

#include <stdbool.h>

/* Sets `is_chosen` by site index, and returns how many sites there are. A C++ name needs neither
 * its arguments nor its outer scopes. Letter case counts only if some site matches with it. */
size_t choose_sites(const struct profalloc_snapshot *snapshot, const char *function,
                    bool *is_chosen);
