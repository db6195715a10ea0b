/* Recognises the functions that allocate for their callers, such as xmalloc. */
#pragma once

#include "profalloc.h"
#include "profile/support/collections.h"

/* Those of well-known programs and libraries, up to a NULL. A final * stands for any ending. */
extern INTERNAL const char *const pfa_usual_wrappers[];

/* The names in a list as users type it, with commas. `text` may be NULL. */
struct list pfa_parse_wrappers(struct arena *arena, const char *text);

/* A function without its parameters and template arguments; NULL for want of memory. */
const char *pfa_plain_name(struct arena *arena, const char *function);

/* Whether one of the parsed names fits. It may leave out scopes, and be in any letter case. */
bool pfa_wrapper_fits(const char *wrapper, const char *plain_name);

bool pfa_is_usual_wrapper(const char *plain_name);
