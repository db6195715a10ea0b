/* Finds the user's stderr after the program has closed it, as GNU tools do at exit, or has reused
 * its number for a file of its own. It keeps one spare descriptor, which exec closes. */
#pragma once

#include <stdbool.h>

/* Both learn which file it is, and the second also makes the spare. */
bool pfa_stderr_note(void);
void pfa_stderr_keep(void);

/* A daemon that kept the spare would hold its starter's pipe open for ever. */
void pfa_stderr_after_fork_in_child(void);

/* The descriptor to write to, or -1 if there is none that is safe. */
int pfa_stderr_find(void);

/* For a process that is exiting. A forked child has no spare, so if it closed stderr, this opens
 * that of its ancestor. */
void pfa_stderr_recover(void);

/* Gives the calling thread a table of descriptors to itself, with only the standard ones and the
 * spare. The program can then close and reuse any number while this thread writes a report. */
void pfa_stderr_isolate_thread(void);
