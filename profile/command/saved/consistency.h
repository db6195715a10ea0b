/* What the formats rely on in a snapshot, beyond the type and range of each field. */
#pragma once

#include "profalloc.h"

/* Says what is wrong with a snapshot that was read from `source_size` bytes, or returns NULL. */
const char *find_inconsistency(const struct profalloc_snapshot *snapshot, size_t source_size);
