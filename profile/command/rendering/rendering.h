/* The text of what only the command's snapshots have. */
#pragma once

#include "profile/report/command_parts.h"

section_function write_host_lines;
void write_scan_findings(struct findings *findings);
void write_dangling_pointers(struct writer *out, const struct fault *fault);
