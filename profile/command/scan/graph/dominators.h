/* A node's dominator is the nearest one without which it would be unreachable. */
#pragma once

#include "profile/command/scan/graph/graph.h"

/* The reached nodes have places, in an order in which each comes after its dominator. Place 0 is
 * the process as a whole: it dominates the roots, and the chunks that several roots share. */
struct dominators {
    uint32_t count;      /* of places */
    uint32_t *place;     /* by node; 0 if it was not reached */
    uint32_t *dominator; /* by place, and itself a place */
};

/* By the holding edges of a graph whose nodes have their ranks. */
struct dominators find_dominators(const struct graph *graph);

/* The node at each place. */
uint32_t *nodes_by_place(const struct graph *graph, const struct dominators *dominators);
