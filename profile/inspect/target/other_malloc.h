/* What the root says where another module's malloc wins over the library's. Cores keep it, so it
 * never changes. */
#pragma once

#include "profalloc.h"

struct other_malloc {
    const char *path;
    uint64_t theirs, ours; /* the addresses of the two functions */
};

/* The path must last as long as the snapshot. */
static inline void mark_heap_unseen(const struct profalloc_snapshot *snapshot, const char *path)
{
    ((struct profalloc_snapshot *)snapshot)->other_malloc = path;
    ((struct profalloc_snapshot *)snapshot)->is_exact = 0;
}
