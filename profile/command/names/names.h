/* Names that only the command finds: those that a finished snapshot lacks, and those of data. */
#pragma once

#include "profalloc.h"
#include "profile/command/attach/loaded_modules.h"
#include "profile/inspect/symbols/elf/locate.h"
#include "profile/support/arena.h"

/* What the flags ask for. Starts zeroed. */
struct naming {
    struct debug_files *debug_files; /* NULL without a debug folder */
    const char *wrappers;            /* separated by commas */
    bool may_fetch; /* from the servers in DEBUGINFOD_URLS, which can take minutes */
};

/* Both give up on a value that cannot be meant. The first searches the folder at once. */
void add_debug_folder(struct naming *naming, const char *path);
void add_wrapper(struct naming *naming, const char *name);

/* Changes the snapshot in place, and only adds to what its frames say. It looks for each module
 * without lines in the debug folders and at its path, and takes only a file with its build id. What
 * it adds lives in the arena. */
void name_later(const struct profalloc_snapshot *snapshot, const struct naming *naming,
                struct arena *arena);

/* Tells the user of each flag's value that did nothing for a snapshot that has been named. */
void tell_of_idle_flags(const struct profalloc_snapshot *snapshot, const struct naming *naming);

/* ---- files.c ----
 * Finds the files of a snapshot's modules on this machine, by build id. */

/* With the debug folders' file for the module, if that tells more. `naming` may be NULL. */
struct module_files open_best_files(const struct module_copy *module, const struct naming *naming,
                                    struct arena *arena);

/* From a server in DEBUGINFOD_URLS. NULL if that is not set, or none has the file. */
struct elf_file *fetch_debug_file(struct arena *arena, const struct module *module);

/* As open_best_files, for a snapshot's module. Without a build id there is nothing to check a file
 * against, so none is found. */
struct module_files open_files_of(const struct profalloc_module *module,
                                  const struct naming *naming, struct arena *arena);

/* ---- data.c ----
 * Names a target's variables and vtables, in any module, whether or not a stack passes through
 * it. */

struct data_symbol {
    uint64_t address; /* if thread-local, the offset in the module's block */
    /* The results. */
    const char *name; /* demangled; NULL if no symbol covers the address */
    uint64_t start;
};

/* Reads the module's symbol table once, so ask for all of its addresses together. */
void name_data(const struct loaded_module *module, bool is_thread_local,
               struct data_symbol *symbols, size_t count, struct arena *arena);
