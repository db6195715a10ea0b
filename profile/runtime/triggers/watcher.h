/* The thread that waits for the signal, the timer and new peaks. */
#pragma once

#include <stdbool.h>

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
