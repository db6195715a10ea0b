/* The names of types, as the standard libraries' frames spell them and as people write them. */
#pragma once

#include "profalloc.h"
#include "profile/support/arena.h"

/* What the stack allocated, such as "Session", or "Job[]" for a vector's or a deque's elements.
 * NULL unless its frames prove it. */
const char *pfa_type_of_stack(struct arena *arena, const struct profalloc_stack *stack);

/* Without default arguments and the libraries' inner namespaces: "std::map<int, std::string>". A
 * container's node, or the block of a shared pointer, is called after what is in it. NULL for want
 * of memory. */
const char *pfa_plain_type_name(struct arena *arena, const char *name);

/* Where the template argument that starts here ends: at a comma, a bracket or the text's end. */
const char *pfa_end_of_type_argument(const char *text);
