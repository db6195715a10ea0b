/* Shares SIGSEGV with the host. The kernel has our handler, and the host's is kept here, where the
 * wrappers of sigaction and signal read and change it. A fault in a thread that blocks the signal
 * would end the process, so the wrappers also take it out of every mask. Until the signal is taken
 * they only pass each call on. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Finds the functions that the wrappers call. */
void pfa_signal_calls_start(bool is_static);

/* `claim` sees each fault first, and returns false to pass it to the host. */
bool pfa_fault_signal_take(bool (*claim)(const siginfo_t *info, void *context));

/* For a new thread, whose attributes may have given it any mask. */
void pfa_fault_signal_unblock(void);

/* ---- fault_handler.c ----
 * Turns the guards on, and tells the user of each new fault. */

/* Does nothing unless PROFALLOC_GUARD asks. Runs after the triggers have started, so that its check
 * at exit comes before their report. */
void pfa_fault_handler_start(void);
