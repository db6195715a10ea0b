/* Tells direct leaks from what only they reach. */
#pragma once

#include "profile/command/scan/graph/graph.h"

/* A bit for each chunk: it is unreachable, and no chunk points to it but those in a cycle with it.
 * The caller frees it. */
uint64_t *find_direct_leaks(const struct graph *graph);
