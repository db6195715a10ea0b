/* The profile's drop_frames: the functions that pprof is to hide, with all that they call. */
#pragma once

#include "profalloc.h"
#include "profile/support/arena.h"

/* A regular expression, or NULL for want of memory. */
const char *pfa_dropped_frames(const struct profalloc_snapshot *snapshot, struct arena *arena);
