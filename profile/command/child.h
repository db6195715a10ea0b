/* Runs the user's command, and stands in for it towards signals and the exit status. */
#pragma once

#include "profile/command/command.h"
#include "profile/command/workspace.h"

/* Returns with every signal blocked. The result is false if the command could not be started,
 * which has then been explained. */
bool run_child(const struct request *request, const struct workspace *workspace,
               struct ending *ending);

/* Exits with the same status, or dies of the same signal. */
_Noreturn void end_as_child_did(const struct ending *ending);
