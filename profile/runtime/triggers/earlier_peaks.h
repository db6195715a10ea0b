/* Keeps the peak files of earlier runs, which a restart with the same id would replace. */
#pragma once

#include "alloc/base/base.h"

/* Of one output. Starts zeroed in each process. */
struct earlier_peaks {
    bool are_set_aside;
    uint64_t highest; /* the peak in NAME.highest.ENDING, or 0 */
};

/* Call it before each write of a peak file, whose ending has `ending_length` bytes. The first call
 * renames an earlier run's file. What fails here costs only that file. */
void pfa_keep_earlier_peaks(struct earlier_peaks *earlier, const char *path, size_t ending_length,
                            uint64_t peak);
