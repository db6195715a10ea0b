/* The parts of the formats that show what only the command's snapshots have: a scan, and the host.
 * They are in profile/command/rendering, so that no other process carries them. */
#pragma once

#include "alloc/base/base.h"
#include "profile/inspect/snapshot/faults.h"
#include "profile/report/text/sections.h"

struct command_parts {
    section_function *write_host_lines, *write_scan_sections;
    void (*write_scan_findings)(struct findings *findings);
    void (*write_dangling_pointers)(struct writer *out, const struct fault *fault);
    const char *scripts; /* of the page */
};

/* The library has one that is all NULL, and the command's own takes its place when it is linked. */
extern INTERNAL const struct command_parts pfa_command_parts;

/* Embeds the page's files, from the folder where the build has put them without their comments. */

#define FILE_TEXT(path) ".incbin \"" PAGE_FOLDER "/" path "\"\n"
#define TEXT(text) ".ascii \"" text "\\n\"\n"

/* Defines `name` as a string. */
#define EMBED(name, pieces)                                                                  \
    extern INTERNAL const char(name)[];                                                      \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n" pieces \
            ".byte 0\n.popsection")
