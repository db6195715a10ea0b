/* Where this library stands in the order in which the loader looks symbols up. */
#pragma once

#include "alloc/base/base.h"

/* The path of the module whose malloc wins over ours, or NULL. Set once, at the start. */
extern INTERNAL const char *pfa_other_malloc;

void pfa_interposition_start(void);

/* The function that our wrapper of that name must call. Takes the loader's lock. */
void *pfa_wrapped_function(const char *name);

/* pfa_other_malloc if the program's blocks really come from there, which it also says once on
 * stderr; or NULL. Uses the heap. */
const char *pfa_explain_if_bypassed(void);
