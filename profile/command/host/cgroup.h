/* What a process's cgroup says of memory, in version 1 or 2. */
#pragma once

#include "alloc/base/base.h"

/* In bytes, as in struct profalloc_host. */
struct cgroup_memory {
    uint64_t limit, used;
};

/* A limit of 0 if there is none, or it cannot be seen. */
struct cgroup_memory read_cgroup_memory(int process_id);

/* Counts the kills for memory in one cgroup, for all its watched processes. For one thread only. */
struct kill_counter;

/* NULL if the cgroup cannot be seen; the other functions allow that. */
struct kill_counter *open_kill_counter(int process_id);
void close_kill_counter(struct kill_counter *counter);

/* Call it often. It reads the count once a second, so that an old kill is blamed on nobody. */
void follow_kills(struct kill_counter *counter);

/* For a process that has just ended: whether there was a recent kill, which is then its own. The
 * cgroup does not say whom it killed, so of several, ask for the largest first. */
bool claim_kill(struct kill_counter *counter);
