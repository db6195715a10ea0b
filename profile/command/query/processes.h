/* Reports on running processes: the sum of several, and the descendants that a report leaves out.
 */
#pragma once

#include "profile/command/host/choice.h"
#include "profile/command/host/facts.h"

/* A listed process's snapshot, with its lines and its cgroup. NULL with a problem. */
const struct profalloc_snapshot *read_listed(const struct listed_process *process,
                                             struct arena *arena, struct problem *problem);

/* Replaces each forked worker's snapshot by one without what it inherited, if its parent is there
 * too. The two lists run side by side, oldest first. */
void leave_out_inherited(const struct list *processes, struct list *snapshots, struct arena *arena);

/* Of one snapshot or more. A sum has the table of its processes, and their cgroup if they share
 * one. */
const struct profalloc_snapshot *sum_processes(const struct list *snapshots, struct arena *arena);

/* Rows for the descendants of a source that is a process; for any other, none. */
struct list read_descendants(const char *source, struct arena *arena);

/* Lists them in the snapshot if they hold more than it does. `earlier` is as of its mark. */
void add_descendants(const struct profalloc_snapshot *snapshot, const char *source,
                     const struct list *earlier, struct arena *arena);
