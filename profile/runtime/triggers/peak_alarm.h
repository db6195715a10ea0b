/* Keeps the peak file close behind the peak, by making the threads that outrun it wait. */
#pragma once

#include "alloc/base/base.h"

/* Sets the alarm a step above the peak that the file shows, and lets the waiting threads go on.
 * Call it when a watcher starts, and after each peak report. Without a peak output it does nothing.
 */
void pfa_peak_alarm_arm(void);
/* For when there is no watcher to write the file. */
void pfa_peak_alarm_disarm(void);

/* Whether the peak is so far ahead of the file that threads wait. */
bool pfa_peak_alarm_is_due(void);

/* ---- earlier_peaks.c ----
 * Keeps the peak files of earlier runs, which a restart with the same id would replace. */

/* Call it before each write of a peak file, whose ending has `ending_length` bytes. Returns 0, or
 * an errno, and then the file must not be written. The first call that succeeds has renamed an
 * earlier run's file, and sets `*are_set_aside`, which starts false in each process. */
int pfa_keep_earlier_peaks(bool *are_set_aside, const char *path, size_t ending_length,
                           uint64_t peak);
