/* The text of what only the command's snapshots have. */
#pragma once

#include "profile/report/command_parts.h"

section_function write_host_lines;
void write_leak_cycles(struct report *report, size_t most_rows);
void write_scan_findings(struct findings *findings);
void write_dangling_pointers(struct writer *out, const struct fault *fault);
