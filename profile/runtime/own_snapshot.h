/* The snapshot of the calling process. */
#pragma once

#include "profile/inspect/snapshot/snapshot.h"

/* A snapshot taken at the peak counts it more closely than the threads have reported it. */
extern INTERNAL _Atomic uint64_t pfa_last_reported_peak;

/* As pfa_snapshot_of, and says once if the program's blocks come from another malloc. */
const struct profalloc_snapshot *pfa_own_snapshot_with(const struct snapshot_wishes *wishes);

static inline const struct profalloc_snapshot *pfa_own_snapshot(enum snapshot_scope scope)
{
    return pfa_own_snapshot_with(&(struct snapshot_wishes){ .scope = scope });
}
