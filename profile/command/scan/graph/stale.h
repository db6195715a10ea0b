/* Tells the pointers that a reused chunk still has from its last use, where it can. */
#pragma once

#include "profile/command/scan/graph/graph.h"

/* Makes an edge doubtful if few chunks of its size have a pointer at its offset, and the lasting
 * roots reach its chunk without such edges. So it changes who holds a chunk, but never whether it
 * is held. The roots have their ranks. */
void doubt_stale_edges(struct graph *graph, const struct chunks *chunks);
