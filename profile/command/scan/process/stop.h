/* Stops every thread of a process, as a debugger does. The kernel resumes them if the command ends
 * in any way, so a failure can simply give up. */
#pragma once

#include "profile/command/scan/process/registers.h"

/* Starts zeroed, but for the first field. */
struct stop {
    bool is_exiting; /* the process has asked for the scan, and nothing waits for its work */
    int process_id;
    int first_stopped;             /* a thread's id */
    struct traced_thread *threads; /* by id */
    size_t count;
    uint64_t began;
    char *killed_complaint, *late_complaint;
};

/* Gives up, at whatever point until the process is resumed, if that takes longer than its size
 * allows, or if the process ends or calls exec. */
void stop_process(struct stop *stop, int process_id, struct still_threads *threads);

/* Returns for how many seconds it was stopped. */
double resume_process(struct stop *stop);
