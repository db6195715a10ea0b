/* Shortest ways from the roots, along holding edges. */
#pragma once

#include "profile/command/scan/graph/graph.h"

struct ways;

/* Searches in another thread until the chunks that matter are known. The graph must not change. */
struct ways *begin_ways(const struct graph *graph);

/* For each chunk that is marked in `is_wanted`, and those on a shortest way to it: the node before
 * it. The caller frees that, and this frees `ways`. */
uint32_t *finish_ways(struct ways *ways, const uint64_t *is_wanted);
