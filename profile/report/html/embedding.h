/* Embeds the page's files, from the folder where the build has put them without their comments. */
#pragma once

#include "alloc/base/base.h"

#define FILE_TEXT(path) ".incbin \"" PAGE_FOLDER "/" path "\"\n"
#define TEXT(text) ".ascii \"" text "\\n\"\n"

/* Defines `name` as a string. */
#define EMBED(name, pieces)                                                                  \
    extern INTERNAL const char(name)[];                                                      \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n" pieces \
            ".byte 0\n.popsection")
