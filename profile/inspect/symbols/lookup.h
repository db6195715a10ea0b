/* Finds what a module's files say of its places, and puts that into public frames. */
#pragma once

#include "profile/inspect/symbols/place.h"
#include "profile/inspect/symbols/tools/tool.h"

enum symbol_detail {
    SYMBOL_LINES,     /* runs tools for files, lines and inlined frames, and demangles */
    SYMBOL_DEMANGLED, /* starts no process; may use the heap to demangle */
    SYMBOL_NAMES,     /* nor uses the heap: safe on the way to abort */
};

/* The look-ups of one report. */
struct lookup {
    enum symbol_detail detail;
    struct names names;
    struct line_tools tools;
    const char *working_directory;
};

/* The texts go into `arena`. `scratch` lasts as long as the lookup. */
struct lookup pfa_start_lookup(struct arena *arena, struct arena *scratch,
                               enum symbol_detail detail);

/* Either file may be NULL. What fails here costs only names or lines. */
void pfa_look_up_places(struct lookup *lookup, const char *module_path, const struct elf_file *file,
                        const struct elf_file *debug, struct places places);

/* The same for generated code, from the target's perf map if it has one. */
struct target;
void pfa_name_generated_places(struct target *target, struct places places, struct names *names);

/* Call it between the last of the above and the first of the below. */
void pfa_finish_lookup(struct lookup *lookup);

/* Sets those of the frame's names, file and line that `source` knows. */
void pfa_describe_frame(const struct lookup *lookup, struct profalloc_frame *frame,
                        const struct source_frame *source);

/* ---- demangle.c ----
 * Turns linkers' symbols into the names that programmers wrote. */

/* Sets the value of each symbol that has none and reads better another way. May use the heap. */
void pfa_demangle_symbols(struct names *names, bool may_start_processes);

/* A last resort that the command sets, for a machine without c++filt. It answers as that does: a
 * line for each line of the input. NULL if it cannot. */
extern INTERNAL char *(*pfa_spare_demangler)(struct arena *arena, const struct tool_run *run);
