/* Gets files, lines and inlined frames from llvm-symbolizer or addr2line. */
#pragma once

#include "profile/inspect/symbols/elf/file.h"
#include "profile/inspect/symbols/place.h"

/* The tools that one report tries, best first. An entry is NULL if it is not to be run. */
struct line_tools {
    const char *paths[2];
};

struct line_tools pfa_find_line_tools(struct arena *arena);

/* Fills in what a tool knows of the places. Drops from `tools` one that gets stuck. */
void pfa_find_lines(struct arena *scratch, struct line_tools *tools, const char *module_path,
                    const struct elf_file *file, struct places places, struct names *names);
