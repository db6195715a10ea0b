/* A round as text. */
#pragma once

#include "profile/command/top/round.h"

#include <stdio.h>

/* In characters. SIZE_MAX is no limit. */
struct screen_size {
    size_t width, height;
};

/* On a screen that is refreshed, each line clears its own rest, and the last has no newline. */
void print_round(FILE *out, const struct round *round, struct screen_size size, bool is_refreshed);
