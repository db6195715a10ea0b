/* Runs a program so that the host cannot tell: it has no child for wait to find, gets no SIGCHLD,
 * runs no fork handler, copies no page table and shares no descriptor. */
#pragma once

#include "alloc/base/base.h"

/* The name by which the program can open `file`. */
#define PROCESS_FILE_PATH "/proc/self/fd/3"

/* The same for `companion`, from the folder of the first. */
#define PROCESS_COMPANION_NAME "4"

enum { FIRST_UNUSED_DESCRIPTOR = 5 };

/* Set by the command, which reads other users' files. Never in the library: a change of user in a
 * child that shares its memory would make the host undumpable. */
extern INTERNAL bool pfa_tools_lose_privileges;

struct subprocess {
    const char *const *arguments; /* the first is the program's path */
    const char *const *environment;
    int input, output;       /* regular files, from FIRST_UNUSED_DESCRIPTOR up */
    int file;                /* any descriptor, or -1 */
    int companion;           /* from FIRST_UNUSED_DESCRIPTOR up, or 0 */
    uint64_t largest_output; /* 0 for 1 GiB */
    /* It is killed once it has neither written nor computed for the first, or run for the second.
     */
    uint64_t idle_nanoseconds, total_nanoseconds;
};

enum process_end { PROCESS_SUCCEEDED, PROCESS_FAILED, PROCESS_TIMED_OUT };

/* Waits for it. It fails where the clone is refused, as under qemu-user. */
enum process_end pfa_run_process(const struct subprocess *process);
