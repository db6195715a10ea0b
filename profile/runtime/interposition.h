/* Where this library steps into the process: its place in the order in which the loader looks
 * symbols up, the calls that it wraps, and fork. */
#pragma once

#include "alloc/base/base.h"

#include <stdbool.h>

/* The path of the module whose malloc wins over ours, or NULL. Set once, at the start. */
extern INTERNAL const char *pfa_other_malloc;

void pfa_interposition_start(void);

/* The function that our wrapper of that name must call. Takes the loader's lock. */
void *pfa_wrapped_function(const char *name);

/* pfa_other_malloc if the program's blocks really come from there, which it also says once on
 * stderr; or NULL. Uses the heap. */
const char *pfa_explain_if_bypassed(void);

/* ---- mapping_calls.c ----
 * The wrappers of mmap, munmap and mremap. */

/* Finds the functions that they call. Until then, and in a static program, they call the kernel. */
void pfa_mapping_calls_start(bool is_static);

/* ---- thread_names.c ----
 * Follows the names of threads as they are given, because asking the kernel for one could kill a
 * thread that has sandboxed itself. */

/* Reads the calling thread's name, and finds the functions that the wrappers call. A fully static
 * program has none to find. */
void pfa_thread_names_start(bool is_static);

/* ---- fork.c ----
 * Keeps the allocator and the profiler whole across fork. */

/* Registers the handlers, unless that is done. */
void pfa_fork_start(void);
