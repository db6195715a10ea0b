/* profalloc top: which process holds the memory, and which is growing. */
#pragma once

#include "profile/command/top/round.h"

#include <stdio.h>

/* arguments[0] is the action's name. Returns the exit status. */
int top_action(int count, char **arguments);

/* ---- top_table.c ----
 * A round as text. */

/* In characters. SIZE_MAX is no limit. */
struct screen_size {
    size_t width, height;
};

/* On a screen that is refreshed, each line clears its own rest, and the last has no newline. */
void print_round(FILE *out, const struct round *round, struct screen_size size, bool is_refreshed);
