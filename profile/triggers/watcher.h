/* The thread that waits for the signal, the timer and new peaks. */
#pragma once

/* Does nothing unless an option needs the thread. */
void pfa_watcher_start(void);

/* Threads do not survive fork, so each child starts its own. */
void pfa_watcher_after_fork_in_child(void);
