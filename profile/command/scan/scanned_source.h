/* Finds what nothing points to, and who holds the rest. docs/leaks.md has the rules. Each function
 * gives up if it cannot scan. */
#pragma once

#include "profile/command/names/names.h"

struct exit_scan_request;

struct scan_wishes {
    const struct naming *naming;             /* or NULL */
    const struct exit_scan_request *at_exit; /* or NULL */
};

/* As take_source, but the snapshot has a scan. A saved profile must have one already. */
const struct profalloc_snapshot *take_scanned_source(const char *argument, struct arena *arena,
                                                     const struct scan_wishes *wishes);
