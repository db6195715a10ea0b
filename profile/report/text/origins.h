/* A site is called by its origin: the line of the program that asked for the memory. Where sites
 * share an origin, this finds the caller that tells them apart. */
#pragma once

#include "profile/report/rows.h"

/* The number of the origin among the frames, or the count of frames if there is none. */
size_t pfa_origin_number(const struct profalloc_stack *stack);

/* Starts zeroed. */
struct origins {
    struct map by_line;
};

void pfa_note_origin(struct arena *arena, struct origins *origins,
                     const struct profalloc_stack *stack);

/* The first frame beyond the origin that the noted stacks with this origin do not all share.
 * NULL if there is none. */
const struct profalloc_frame *pfa_telling_caller(const struct origins *origins,
                                                 const struct profalloc_stack *stack);
