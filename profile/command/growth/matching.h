/* Decides what in one snapshot is the same as in another. */
#pragma once

#include "profile/command/growth/merge.h"

/* Whether both are readings of one process, and not of two runs. */
bool is_one_process(const struct profalloc_snapshot *const snapshots[SIDES], struct arena *arena);

/* Gives each site a number, by its index. Sites with equal numbers are the same. */
void match_sites(const struct profalloc_snapshot *const snapshots[SIDES], bool has_same_code,
                 struct arena *arena, size_t *numbers[SIDES]);
