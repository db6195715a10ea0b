/* Takes the snapshot that every report is a pure function of. */
#pragma once

#include "profalloc.h"
#include "profile/inspect/census/census.h"
#include "profile/record/sampler.h"

/* All may be 0. */
struct snapshot_wishes {
    enum snapshot_scope scope;
    struct symbol_source *symbols;
    const struct census_observer *observer;
    /* Gets the observer's context, once the heap has been read and before frames are named. */
    void (*after_census)(void *context);
    /* One more stack to name, and where to put it. */
    uint32_t stack_id;
    const struct profalloc_stack **stack;
};

/* In the library, call it between pfa_report_begin and pfa_report_end. Returns NULL with ENOMEM, or
 * with EIO if the target's tables cannot be read. Free it with profalloc_free_snapshot. */
const struct profalloc_snapshot *pfa_snapshot_of(struct target *target,
                                                 const struct snapshot_wishes *wishes);

/* The part that counts a sample which the observer was shown; or NULL. */
const struct profalloc_part *pfa_snapshot_part_of(const struct profalloc_snapshot *snapshot,
                                                  const struct sample *sample);

/* For a snapshot that had an observer. Tell it of each unreachable chunk; `sample` is NULL unless
 * it is one. Then finish, once: that fills in the rows' unreachable amounts, fits their live ones
 * again, and so may add rows and change their order. False for want of memory. */
void pfa_snapshot_add_leak(const struct profalloc_snapshot *snapshot, uint64_t chunk_size,
                           const struct sample *sample, bool is_direct);
bool pfa_snapshot_finish_leaks(const struct profalloc_snapshot *snapshot);

/* What the root says where another module's malloc wins over the library's. Cores keep it, so it
 * never changes. */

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
