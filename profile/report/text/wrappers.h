/* Many sites share a heading when a program allocates through a wrapper, such as xmalloc. This
 * finds the caller that tells them apart. */
#pragma once

#include "profalloc.h"
#include "profile/support/collections.h"

/* Starts zeroed. */
struct wrappers {
    struct map by_heading;
};

void pfa_note_heading(struct arena *arena, struct wrappers *wrappers,
                      const struct profalloc_stack *stack);

/* The first frame beyond the heading that the noted stacks with this heading do not all share.
 * NULL if there is none. */
const struct profalloc_frame *pfa_telling_caller(const struct wrappers *wrappers,
                                                 const struct profalloc_stack *stack);

/* The number of the heading among the frames, or the count of frames if there is none. */
size_t pfa_heading_number(const struct profalloc_stack *stack);
