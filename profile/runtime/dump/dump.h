/* Writes a snapshot in one of the formats. Call between pfa_report_begin and pfa_report_end.
 * Both return 0 or an errno. */
#pragma once

#include "profalloc.h"
#include "profile/runtime/options/outputs.h"

int pfa_dump_to_descriptor(const struct profalloc_snapshot *snapshot, enum format format,
                           int descriptor);
int pfa_dump_to_path(const struct profalloc_snapshot *snapshot, enum format format,
                     const char *path);
