/* Writes reports at exit, on a signal, on a timer and at new peaks, as the options ask. */
#pragma once

#include "alloc/base/base.h"

#include <stdbool.h>

/* Runs once, last in the library's constructor and after its fork handlers are registered. */
void pfa_triggers_start(char **environment);

/* ---- watcher.c ----
 * The thread that waits for the signal, the timer and new peaks. */

/* Does nothing unless an option needs the thread. */
void pfa_watcher_start(void);

/* Threads do not survive fork, so each child starts its own. */
void pfa_watcher_after_fork_in_child(void);

/* The three below keep errno, and do nothing in a vfork child. */

/* Whether there is a watcher, and its capabilities are not the calling thread's. */
bool pfa_watcher_has_other_capabilities(void);

/* Ends the thread, after any report in progress. If it returns true, call pfa_watcher_resume. */
bool pfa_watcher_pause(void);

/* The new thread has the caller's capabilities and namespaces, and the old one's schedule. */
void pfa_watcher_resume(void);

/* ---- process_calls.c ----
 * Changes of ids and namespaces work as if the watcher were not there. */

/* Finds libc's functions. Not left to the first call, which may be in a vfork child. */
void pfa_process_calls_start(void);

/* ---- report_signal.c ----
 * The signal that asks for a report. A program that handles it itself keeps it. */

/* Installs the handler, if PROFALLOC_SIGNAL is set. */
void pfa_report_signal_claim(void);

/* For the watcher, which blocks every signal. Sleeps for less than a second, and returns true as
 * soon as a report is asked for. */
bool pfa_report_signal_wait(uint64_t nanoseconds);

/* With a peak output, makes the watcher's present or next wait return. Safe inside malloc. */
void pfa_report_signal_wake(void);

/* Makes the watcher's present or next wait return at once. Only for a watcher that then ends. */
void pfa_report_signal_end_wait(int thread_id);

/* ---- peak_alarm.c ----
 * Keeps the peak file close behind the peak, by making the threads that outrun it wait. */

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
