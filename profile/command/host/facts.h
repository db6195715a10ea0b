/* Reads a process's heap, and adds to a snapshot what the host says. */
#pragma once

#include "profile/command/attach/open.h"
#include "profile/inspect/snapshot/host.h"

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
