/* Finds the files of a snapshot's modules on this machine, by build id. */
#pragma once

#include "profile/command/names/names.h"
#include "profile/inspect/symbols/elf/locate.h"
#include "profile/support/text_set.h"

/* Notes every ELF file in the debug folders, at any depth. */
struct text_set index_debug_folders(const struct naming *naming, struct arena *arena);

/* Neither file is found for a module without a build id, which nothing could be checked against. */
struct module_files open_files_of(const struct profalloc_module *module, struct text_set *index,
                                  struct arena *arena);
