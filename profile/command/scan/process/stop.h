/* Stops every thread of a process, as a debugger does. The kernel resumes them if the command ends
 * in any way, so a failure can simply give up. */
#pragma once

#include "profile/command/scan/process/registers.h"

#include <signal.h>

/* Starts zeroed. */
struct stop {
    struct traced_thread *threads; /* by id */
    size_t count;
    uint64_t began;
    sigset_t mask_before;
};

void stop_process(struct stop *stop, int process_id, struct still_threads *threads);

/* Returns for how many seconds it was stopped. */
double resume_process(struct stop *stop);
