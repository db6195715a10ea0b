/* Finds what a module's files say of its places, and puts that into public frames. */
#pragma once

#include "profile/inspect/symbols/place.h"
#include "profile/inspect/symbols/tools/tool.h"

enum symbol_detail {
    SYMBOL_LINES, /* runs tools for files, lines and inlined frames */
    SYMBOL_NAMES, /* starts no process and uses no heap: safe on the way to abort */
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

/* Sets those of the frame's names, file and line that `source` knows. Demangle first. */
void pfa_describe_frame(const struct lookup *lookup, struct profalloc_frame *frame,
                        const struct source_frame *source);

/* ---- demangle.c ----
 * Turns linkers' symbols into the names that programmers wrote. */

/* By its prefix, as C++ or Rust would do it. */
bool pfa_is_mangled(const char *symbol);

/* Sets the value of each symbol that has none and reads better another way. It uses no heap, no
 * lock and little of the caller's stack, so it may run in a signal handler. */
void pfa_demangle_symbols(struct names *names);

/* A step of that, which takes up to 1 MiB of stack. False if the symbol is not understood or the
 * name does not fit. */
bool pfa_demangle_cxx(const char *symbol, char *name, size_t capacity);
