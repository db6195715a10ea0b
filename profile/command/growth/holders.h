/* Carries a scan over to a snapshot that has other sites. */
#pragma once

#include "profile/inspect/snapshot/scan.h"
#include "profile/support/arena.h"

/* Returns a copy whose shares name `new_sites`, which is indexed by the old sites' indexes. */
const struct profalloc_scan *move_scan(const struct profalloc_scan *scan,
                                       const struct profalloc_site *const *new_sites,
                                       struct arena *arena);
