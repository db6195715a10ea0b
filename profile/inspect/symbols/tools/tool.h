/* Finds an external tool, gives it lines of text and collects its answer. */
#pragma once

#include "profile/inspect/symbols/elf/file.h"
#include "profile/inspect/symbols/place.h"
#include "profile/inspect/symbols/tools/subprocess.h"
#include "profile/support/arena.h"
#include "profile/support/writer.h"

/* From now on tools are found and run with a copy of this. A program that thinks it has one thread
 * may change its environment at any time, so the library's own threads must not read it. */
void pfa_freeze_tool_environment(char **environment);

/* The path of a program given by name or path. NULL if there is none, or if no tool may run. */
const char *pfa_find_tool(struct arena *arena, const char *name);

/* NULL for want of memory. */
const char *const *pfa_tool_environment(struct arena *arena);

/* Moves a descriptor to where struct subprocess wants it, clear also of a standard stream that the
 * host has closed. -1 stays. */
int pfa_tool_descriptor(int descriptor);

/* A copy in memory of a file of up to 2 GiB, which any user may open; or -1. */
int pfa_copy_for_tool(int descriptor);

struct tool_run {
    const char *const *arguments; /* from its path to a NULL */
    int file;                     /* what it finds at PROCESS_FILE_PATH, or -1 */
    void (*write_input)(struct writer *input, const void *context);
    const void *context;
    int companion; /* as in struct subprocess */
};

/* Gives the run the files themselves, or copies to be taken back. A tool opens them anew,
 * and so needs the right to. addr2line looks for the common file only from the folder of the path
 * that it was given, so the copy's link is changed to lead there. */
void pfa_hand_over(struct tool_run *run, const struct elf_file *file, bool wants_common);
void pfa_take_back(const struct tool_run *run, const struct elf_file *file);

/* Sets `output` to what the tool wrote, however it ended, or to NULL. */
enum process_end pfa_run_tool(struct arena *arena, const struct tool_run *run, char **output);

/* The text of a regular file. NULL if it is empty or cannot be read. */
char *pfa_read_whole(struct arena *arena, int descriptor);

/* ---- source_lines.c ----
 * Gets files, lines and inlined frames from llvm-symbolizer or addr2line. */

/* The tools that one report tries, best first. An entry is NULL if it is not to be run. */
struct line_tools {
    const char *paths[2];
};

struct line_tools pfa_find_line_tools(struct arena *arena);

/* Fills in what a tool knows of the places. Drops from `tools` one that gets stuck. */
void pfa_find_lines(struct arena *scratch, struct line_tools *tools, const char *module_path,
                    const struct elf_file *file, struct places places, struct names *names);
