/* Finds the files of a snapshot's modules on this machine, by build id. */
#pragma once

#include "profile/command/names/names.h"
#include "profile/inspect/symbols/elf/locate.h"

/* With the debug folders' file for the module, if that tells more. `naming` may be NULL. */
struct module_files open_best_files(const struct module_copy *module, const struct naming *naming,
                                    struct arena *arena);

/* From a server in DEBUGINFOD_URLS. NULL if that is not set, or none has the file. */
struct elf_file *fetch_debug_file(struct arena *arena, const struct module *module);

/* As open_best_files, for a snapshot's module. Without a build id there is nothing to check a file
 * against, so none is found. */
struct module_files open_files_of(const struct profalloc_module *module,
                                  const struct naming *naming, struct arena *arena);
