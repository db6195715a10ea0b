/* What can be reached, and by which way. The arrays that these return are the caller's to free. */
#pragma once

#include "profile/command/scan/graph/graph.h"

/* For each chunk that is marked in `is_wanted`, and those on a shortest way to it from a root: the
 * node before it. Follows only holding edges. */
uint32_t *find_ways(const struct graph *graph, const uint64_t *is_wanted);

/* A bit for each chunk: it is unreachable, and no chunk points to it but those in a cycle with it.
 */
uint64_t *find_direct_leaks(const struct graph *graph);
