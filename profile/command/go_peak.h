/* Go ends by a bare system call, so the library never gets to write a report at its exit. `run`
 * has such a program keep a file of its peak, and reports that. */
#pragma once

#include "profile/command/command.h"
#include "profile/command/log.h"
#include "profile/command/workspace.h"

/* Adds the setting to the request, and returns the file's folder. NULL if the program is not Go's,
 * or the user has chosen when it reports. */
char *keep_peak_of_go(struct request *request, const struct workspace *workspace);

/* Writes the peak where the report at exit would have gone, if there was none, and removes the
 * folder. Returns whether it wrote. */
bool report_peak_of_go(char *folder, const struct request *request, const struct log *log,
                       int process_id);
