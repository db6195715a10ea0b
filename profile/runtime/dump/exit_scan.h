/* Under `profalloc run --leaks`, a process that exits waits for the command to scan it, and then
 * has the command format its reports. It still writes them itself, with its own rights and paths.
 *
 * The command listens on a socket beside the run's log. The process sends the frame_state of
 * what called exit, or zeros, and
 * gets a byte once it has been scanned. Then for each byte that names a format it gets the report's
 * size in 64 bits, and the report. */
#pragma once

#include "profile/record/unwind/frame_state.h"
#include "profile/runtime/options/outputs.h"

#define EXIT_SCAN_SUFFIX ".scan"

/* Does nothing in any other run. Call it from an exit handler, with that handler's return address.
 */
void pfa_exit_scan_begin(const void *handler_caller);

/* Both are false but on the thread that has begun a scan. The second has then written the report,
 * or set the writer's error. */
bool pfa_exit_scan_is_done(void);
bool pfa_exit_scan_relay(struct writer *out, enum format format);
