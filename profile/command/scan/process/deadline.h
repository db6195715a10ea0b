/* Bounds the time for which the command holds a process, whatever the command is doing or waiting
 * for. It does so by ending the command, upon which the kernel lets the process go. */
#pragma once

/* From now on the command has that many seconds. The first call starts the watch, and a later one
 * replaces the deadline. `complaint` says why the command gave up, and must last. */
void set_deadline(double seconds, const char *complaint);

/* Also gives up as soon as this stopped thread is killed, which means that the process has exited
 * or calls exec. Either waits for the command to let go of the threads that it has seized. An id
 * of 0 ends that. */
void watch_stopped_thread(int thread_id, const char *complaint);

void lift_deadline(void);
