/* The wrappers of mmap, munmap and mremap. */
#pragma once

#include <stdbool.h>

/* Finds the functions that they call. Until then, and in a static program, they call the kernel. */
void pfa_mapping_calls_start(bool is_static);
