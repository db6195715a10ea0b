/* The snapshot of the calling process. */
#pragma once

#include "profile/inspect/snapshot/snapshot.h"

/* As pfa_snapshot_take, and says once if the program's blocks come from another malloc. */
const struct profalloc_snapshot *pfa_own_snapshot(enum snapshot_scope scope);
