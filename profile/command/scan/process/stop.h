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

/* ---- deadline.c ----
 * Bounds the time for which the command holds a process, whatever the command is doing or waiting
 * for. It does so by ending the command, upon which the kernel lets the process go. */

/* From now on the command has that many seconds. The first call starts the watch, and a later one
 * replaces the deadline. `complaint` says why the command gave up, and must last. */
void set_deadline(double seconds, const char *complaint);

/* Also gives up as soon as this stopped thread is killed, which means that the process has exited
 * or calls exec. Either waits for the command to let go of the threads that it has seized. An id
 * of 0 ends that. */
void watch_stopped_thread(int thread_id, const char *complaint);

void lift_deadline(void);
