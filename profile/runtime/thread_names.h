/* Follows the names of threads as they are given, because asking the kernel for one could kill a
 * thread that has sandboxed itself. */
#pragma once

#include "alloc/base/base.h"

/* Reads the calling thread's name, and finds the functions that the wrappers call. A fully static
 * program has none to find. */
void pfa_thread_names_start(bool is_static);
