/* Finds what nothing points to, and who holds the rest. docs/leaks.md has the rules. Each function
 * gives up if it cannot scan. */
#pragma once

#include "profile/command/names/names.h"
#include "profile/command/workspace.h"

#include <stdbool.h>

struct exit_scan_request;

struct scan_wishes {
    const struct naming *naming;             /* or NULL */
    const struct exit_scan_request *at_exit; /* or NULL */
};

/* As take_source, but the snapshot has a scan. A saved profile must have one already. */
const struct profalloc_snapshot *take_scanned_source(const char *argument, struct arena *arena,
                                                     const struct scan_wishes *wishes);

/* ---- at_exit.c ----
 * Scans each process of a run as it exits. runtime/dump/exit_scan.h has the other side. */

/* Starts a process that waits for them, and returns its id. For each that it scans, the workspace's
 * log of scans gets a RUN_EXITED entry whose `peak_bytes` are the unreachable bytes, and whose text
 * is the brief report if one is wanted. */
int start_scanner(struct workspace *workspace, bool wants_brief_reports);
void end_scanner(int scanner);
