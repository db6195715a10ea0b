/* Keeps the peak files of earlier runs, which a restart with the same id would replace. */
#pragma once

#include "alloc/base/base.h"

/* Call it before each write of a peak file, whose ending has `ending_length` bytes. Returns 0, or
 * an errno, and then the file must not be written. The first call that succeeds has renamed an
 * earlier run's file, and sets `*are_set_aside`, which starts false in each process. */
int pfa_keep_earlier_peaks(bool *are_set_aside, const char *path, size_t ending_length,
                           uint64_t peak);
