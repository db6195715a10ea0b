/* The signal that asks for a report. A program that handles it itself keeps it. */
#pragma once

#include "alloc/base/base.h"

/* Installs the handler, if PROFALLOC_SIGNAL is set. */
void pfa_report_signal_claim(void);

/* For the watcher, which blocks every signal. Sleeps for less than a second, and returns true as
 * soon as a report is asked for. */
bool pfa_report_signal_wait(uint64_t nanoseconds);

/* With a peak output, makes the watcher's present or next wait return. Safe inside malloc. */
void pfa_report_signal_wake(void);

/* Makes the watcher's present or next wait return at once. Only for a watcher that then ends. */
void pfa_report_signal_end_wait(int thread_id);
