/* Picks the frames that stand for a stack, its heading and its origin, by whose code each is. */
#pragma once

#include "alloc/base/base.h"
#include "profalloc.h"
#include "profile/support/arena.h"
#include "profile/support/collections.h"

enum frame_role { ROLE_OWN, ROLE_STANDARD, ROLE_WRAPPER };

/* The role of each frame, by its index; NULL for want of memory. `wrappers` is the user's list of
 * those besides the usual ones, or NULL. */
const enum frame_role *pfa_find_roles(struct arena *scratch,
                                      const struct profalloc_frame *const *frames, size_t count,
                                      const char *wrappers);

/* Sets a heading that is NULL. Moves the origin outwards, from the heading if it is NULL, to the
 * first of the program's own frames beyond every wrapper, and beyond a runtime. */
void pfa_choose_origin(struct profalloc_stack *stack, const enum frame_role *roles);

/* ---- heading.c ----
 * Tells the program's own code from that of the allocator and the standard libraries. */

bool pfa_is_standard_module(const char *path);

/* For templates, inlined functions and static links. Either argument may be NULL. */
bool pfa_is_standard_function(const char *symbol, const char *file);

/* By either of the above, or as Rust's. */
bool pfa_is_standard_frame(const struct profalloc_frame *frame);

/* ---- wrappers.c ----
 * Recognises the functions that allocate for their callers, such as xmalloc. */

/* Those of well-known programs and libraries, between bars. A final * stands for any ending. */
extern INTERNAL const char pfa_usual_wrappers[];

/* The names in a list as users type it, with commas. `text` may be NULL. */
struct list pfa_parse_wrappers(struct arena *arena, const char *text);

/* A function without its parameters and template arguments; NULL for want of memory. */
const char *pfa_plain_name(struct arena *arena, const char *function);

/* Whether one of the parsed names fits. It may leave out scopes, and be in any letter case. */
bool pfa_wrapper_fits(const char *wrapper, const char *plain_name);

bool pfa_is_usual_wrapper(const char *plain_name);
