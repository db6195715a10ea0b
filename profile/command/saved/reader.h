/* Makes a snapshot of a saved JSON profile, which may have come from anyone. */
#pragma once

#include "profalloc.h"
#include "profile/command/saved/scanner.h"

/* A zero follows the `size` bytes. The snapshot lives in the arena, and is safe to give to any
 * format. On failure returns NULL, and the problem names the cause and the way out. */
const struct profalloc_snapshot *read_profile(const char *bytes, size_t size, struct arena *arena,
                                              struct problem *problem);
