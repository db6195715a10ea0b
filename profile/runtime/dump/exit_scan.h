/* Under `profalloc run --leaks`, a process that exits waits for the command to scan it, and then
 * has the command format its reports. It still writes them itself, with its own rights and paths.
 *
 * The command listens on a socket beside the run's log. The process sends a request, and gets a
 * byte once it has been scanned. Then for each byte that names a format it gets the report's size
 * in 64 bits, and the report. */
#pragma once

#include "profile/record/unwind/arch/arch.h"
#include "profile/runtime/options/outputs.h"

#define EXIT_SCAN_SUFFIX ".scan"

struct exit_scan_request {
    struct frame_state exit_caller; /* or zeros */
    /* An array of the chunks that were live when a parent with other threads forked this process.
     * The registers and keys of those threads are gone, and may have held any of them. */
    uint64_t inherited_start, inherited_end;
    uint64_t is_heap_prepared; /* see pfa_prepare_heap_for_scan */
};

/* Both do nothing in any other run. Call the first at the start, after the handlers for fork are
 * registered; and the second from an exit handler, with that handler's return address. */
void pfa_exit_scan_start(void);
void pfa_exit_scan_begin(const void *handler_caller);

/* Both are false but on the thread that has begun a scan. The second has then written the report,
 * or set the writer's error. */
bool pfa_exit_scan_is_done(void);
bool pfa_exit_scan_relay(struct writer *out, enum format format);
