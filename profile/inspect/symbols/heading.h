/* Tells the program's own code from that of the allocator and the standard libraries. */
#pragma once

#include "alloc/base/base.h"
#include "profalloc.h"

bool pfa_is_standard_module(const char *path);

/* For templates, inlined functions and static links. Either argument may be NULL. */
bool pfa_is_standard_function(const char *symbol, const char *file);

/* By either of the above, or as Rust's. */
bool pfa_is_standard_frame(const struct profalloc_frame *frame);
