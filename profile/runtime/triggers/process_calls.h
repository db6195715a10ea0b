/* Changes of ids and namespaces work as if the watcher were not there. */
#pragma once

/* Finds libc's functions. Not left to the first call, which may be in a vfork child. */
void pfa_process_calls_start(void);
