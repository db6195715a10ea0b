/* Scans each process of a run as it exits. runtime/dump/exit_scan.h has the other side. */
#pragma once

#include "profile/command/workspace.h"

#include <stdbool.h>

/* Starts a process that waits for them, and returns its id. For each that it scans, the workspace's
 * log of scans gets a RUN_EXITED entry whose `peak_bytes` are the unreachable bytes, and whose text
 * is the brief report if one is wanted. */
int start_scanner(struct workspace *workspace, bool wants_brief_reports);
void end_scanner(int scanner);
