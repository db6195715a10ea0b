/* The parts of the formats that show what only the command's snapshots have: a scan, and the host.
 * They are in profile/command/rendering, so that no other process carries them. */
#pragma once

#include "profile/inspect/snapshot/faults.h"
#include "profile/report/text/findings.h"

struct command_parts {
    section_function *write_host_lines, *write_scan_sections;
    void (*write_scan_findings)(struct findings *findings);
    void (*write_dangling_pointers)(struct writer *out, const struct fault *fault);
    const char *scripts; /* of the page */
};

/* The library has one that is all NULL, and the command's own takes its place when it is linked. */
extern INTERNAL const struct command_parts pfa_command_parts;
