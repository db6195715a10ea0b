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
