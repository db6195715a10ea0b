/* profalloc top: which process holds the memory, and which is growing. */
#pragma once

/* arguments[0] is the action's name. Returns the exit status. */
int top_action(int count, char **arguments);
