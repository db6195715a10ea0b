/* What the host says of a process, beyond its heap, and how that goes into its snapshot. */
#pragma once

#include "alloc/base/base.h"
#include "profalloc.h"
#include "profile/command/attach/open.h"
#include "profile/inspect/snapshot/command_results.h"
#include "profile/inspect/target/target.h"

/* Opens, reads and closes the process. On a failure errno is as open_process leaves it. */
const struct profalloc_snapshot *read_heap(int process_id, const struct snapshot_wishes *wishes,
                                           struct problem *problem);

/* Gives the snapshot a host of its own in the arena, a copy of any that it had, and returns it. */
struct profalloc_host *host_of(const struct profalloc_snapshot *snapshot, struct arena *arena);

/* For the snapshot of a process that still runs. */
void add_cgroup(const struct profalloc_snapshot *snapshot, struct arena *arena);

/* A row for the snapshot's process, with its growth if it has a mark. */
struct profalloc_process *process_row(const struct profalloc_snapshot *snapshot,
                                      const char *program, struct arena *arena);

/* Sorts a list of those, and makes it the host's table. */
void set_processes(struct profalloc_host *host, struct list *rows, struct arena *arena);

/* Gives the sum of several snapshots a title and a table. Their commands are their programs' names.
 * It keeps a cgroup's limit only if all of them have the same. */
void describe_sum(const struct profalloc_snapshot *sum, const struct list *snapshots,
                  struct list *rows, struct arena *arena);

/* ---- cgroup.c ----
 * What a process's cgroup says of memory, in version 1 or 2. */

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

/* ---- held_files.c ----
 * Keeps a process's program and libraries open, so that its lines can be found after it has ended
 * and its container has gone. Processes that use one file share its descriptor. Any thread may call
 * these. */

/* Starts zeroed. */
struct held_files {
    struct held_file **items;
    size_t count;
};

/* Adds the modules of a snapshot that has just been read from the target. */
void hold_files(struct held_files *files, const struct profalloc_snapshot *snapshot,
                struct target *target);
void release_files(struct held_files *files);

/* As name_later, from the held files. It runs the symbolizer, which may take seconds. */
void add_lines(const struct profalloc_snapshot *snapshot, const struct held_files *files,
               struct arena *arena);
