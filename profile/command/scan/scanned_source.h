/* Finds what nothing points to, and who holds the rest. docs/leaks.md has the rules. Each function
 * gives up if it cannot scan. */
#pragma once

#include "profile/command/names/names.h"

struct frame_state;

struct scan_wishes {
    const struct naming *naming; /* or NULL */
    /* For a thread that waits in exit, the registers to go by in place of its own; or NULL. */
    const struct frame_state *exit_caller;
};

/* As take_source, but the snapshot has a scan. A saved profile must have one already. */
const struct profalloc_snapshot *take_scanned_source(const char *argument, struct arena *arena,
                                                     const struct scan_wishes *wishes);
