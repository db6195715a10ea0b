/* Says why the command's own process left no profile at its end. */
#pragma once

#include "profile/command/command.h"
#include "profile/command/log.h"

/* The file that runs when a program is started by this name, from malloc. */
char *executable_of(const char *program);

/* Prints nothing if the process ran its exit handlers: then it has spoken for itself. */
void explain_missing_profile(const char *program, const struct ending *ending,
                             const struct log *log);

/* Names the last descendant that had a malloc of its own. */
void tell_of_unseen_children(const struct log *log, int first_process_id);
