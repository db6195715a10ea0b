/* For --save: a thread that finds the processes, watches them and saves their profiles. It shares
 * nothing with the answers, so no scrape delays it. */
#pragma once

#include "profile/command/serve/served.h"

/* The archive is open. It follows the named processes and their descendants, or all. */
void start_keeper(const struct processes *processes);

/* Returns when the thread has handed over every process that has ended by now. */
void stop_keeper(void);
