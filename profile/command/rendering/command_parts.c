/* Gives the formats their parts for a scan and for the host. */
#include "profile/report/command_parts.h"
#include "profile/command/rendering/rendering.h"

EMBED(command_scripts, "command.js");

static void write_scan_sections(struct report *report)
{
    pfa_write_leaks_section(report);
    pfa_write_holders_section(report);
}

const struct command_parts pfa_command_parts = { write_host_lines, write_scan_sections,
                                                 write_scan_findings, write_dangling_pointers,
                                                 command_scripts };
