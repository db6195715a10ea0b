/* What grew between two snapshots, as a third that any format can write. */
#pragma once

#include "profalloc.h"
#include "profile/support/arena.h"

struct growth {
    /* The later snapshot, with the earlier as its mark. It points into both. NULL if they are of
     * one process and in the wrong order. */
    const struct profalloc_snapshot *snapshot;
    bool is_one_process;
    /* By how much the total live_since_mark may fall short, apart from sampling. */
    double undecided_bytes;
};

/* Changes neither snapshot. Ends the command if there is no memory. */
struct growth find_growth(const struct profalloc_snapshot *earlier,
                          const struct profalloc_snapshot *later, struct arena *arena);
