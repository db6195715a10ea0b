/* The sum of several processes' snapshots, as one that any format can write. */
#pragma once

#include "profile/command/serve/catalog.h"

/* `snapshots` has one or more, and the first gives the process and the clock. Threads stay apart,
 * with their process's id in their names. Each process counts at its own peak. The result points
 * into the snapshots. */
const struct profalloc_snapshot *sum_snapshots(const struct list *snapshots,
                                               struct address_space *places, struct arena *arena);
