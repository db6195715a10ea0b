/* The files that the process has mapped, for callers that have an arena. */
#pragma once

#include "profile/record/unwind/loader/files.h"
#include "profile/support/arena.h"

static inline bool pfa_find_file_mapping(struct arena *arena, mapping_filter *matches,
                                         const void *context, struct file_mapping *mapping)
{
    char *buffer = ARENA_NEW(arena, char, LONGEST_MAPS_LINE);
    return buffer && pfa_scan_file_mappings(buffer, matches, context, mapping);
}
