/* The sum of several processes' snapshots, as one that any format can write. */
#pragma once

#include "profile/command/growth/merge.h"

/* `snapshots` has one or more, and the first gives the process and the clock. Threads stay apart,
 * with their process's id in their names. Each process counts at its own peak. The result points
 * into the snapshots. */
const struct profalloc_snapshot *sum_snapshots(const struct list *snapshots,
                                               struct address_space *places, struct arena *arena);

/* A forked worker's snapshot, less the memory and the history that its parent's has too. It points
 * into the worker's. */
const struct profalloc_snapshot *without_inherited(const struct profalloc_snapshot *worker,
                                                   const struct profalloc_snapshot *parent,
                                                   struct arena *arena);
