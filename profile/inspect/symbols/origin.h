/* Picks the frames that stand for a stack: its heading and its origin. */
#pragma once

#include "profalloc.h"
#include "profile/support/arena.h"

enum frame_role { ROLE_OWN, ROLE_STANDARD, ROLE_WRAPPER };

/* The role of each frame, by its index; NULL for want of memory. `wrappers` is the user's list of
 * those besides the usual ones, or NULL. */
const enum frame_role *pfa_find_roles(struct arena *scratch,
                                      const struct profalloc_frame *const *frames, size_t count,
                                      const char *wrappers);

/* Sets a heading that is NULL. Moves the origin outwards, from the heading if it is NULL, to the
 * first of the program's own frames beyond every wrapper, and beyond a runtime. */
void pfa_choose_origin(struct profalloc_stack *stack, const enum frame_role *roles);
