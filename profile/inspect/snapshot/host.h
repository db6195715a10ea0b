/* What the host says of a snapshot's process, and of the processes around it. Only the command's
 * snapshots have it. */
#pragma once

#include "profalloc.h"

/* A row of a table of processes. Figures are in bytes, and as last read. */
struct profalloc_process {
    int64_t process_id;
    const char *program;
    double resident, live;
    double resident_change, live_change; /* since the mark; 0 without one */
    int has_ended, was_killed;           /* killed for memory, as its cgroup says */
};

struct profalloc_host {
    /* Of the cgroup with the least room left: its limit on memory, or 0 if there is none, and what
     * its processes use of it, without the cached files that the kernel would drop first. */
    uint64_t cgroup_limit, cgroup_used;
    /* The snapshot is a reading of a process that has ended since. */
    int has_ended, was_killed;
    /* The processes that a sum covers, or else the descendants that the figures leave out. Most
     * live bytes first. */
    const struct profalloc_process *const *processes;
    size_t process_count;
    int are_descendants;
};
