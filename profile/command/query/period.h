/* report --for: watches processes for a time, and so has their growth even if they die. */
#pragma once

#include "profalloc.h"
#include "profile/command/host/process_list.h"

/* Of one process. */
struct period_readings {
    const struct profalloc_snapshot *first;
    const struct profalloc_snapshot *last; /* before it ended; NULL if it still runs */
    const struct listed_process *process;
};

/* The value of --for, in nanoseconds. Gives up on a bad one. */
uint64_t parse_period(const char *argument);

/* `source` is a list of ids. Returns when the time is up, all have ended, or on Ctrl-C, with an
 * item for each. */
struct period_readings *watch_period(const char *source, uint64_t nanoseconds, size_t *count,
                                     struct arena *arena);
