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

/* Defines `name` as the bytes of a file that html/rules.mk has made. A NUL follows, at name_end. */
#define EMBED(name, file)                                                                      \
    extern INTERNAL const char(name)[], name##_end[];                                          \
    __asm__(".pushsection .rodata\n.globl " #name ", " #name "_end\n.hidden " #name ", " #name \
            "_end\n" #name ":\n.incbin \"" PAGE_FOLDER "/" file "\"\n" #name                   \
            "_end:\n.byte 0\n.popsection")

/* The content of such a file that `gzip -n` has packed, and a NUL. NULL for want of memory. */
char *pfa_inflate(struct arena *arena, const char *start, const char *end);
