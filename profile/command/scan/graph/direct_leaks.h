/* Tells direct leaks from what only they reach. */
#pragma once

#include "profile/command/scan/graph/graph.h"

/* A bit for each chunk: it is unreachable, and no chunk points to it but those in a cycle with it.
 * `cycle_leaders` gets an array by chunk, or NULL if none of those is in a cycle. The chunks of one
 * cycle all have 1 more than the number of one of them there, and any other has 0. The caller frees
 * both. */
uint64_t *find_direct_leaks(const struct graph *graph, uint32_t **cycle_leaders);
