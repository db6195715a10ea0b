/* Finds the files that describe a module. What is at its path now may be another build, whose
 * names would be wrong, so each file has to prove that it belongs. */
#pragma once

#include "profile/inspect/symbols/elf/file.h"

/* The file that was loaded, or NULL. */
struct elf_file *pfa_open_module_file(struct arena *arena, const struct module *module);

/* Its separate debug file, or NULL. `file` is the result of the above. */
struct elf_file *pfa_open_debug_file(struct arena *arena, const struct module *module,
                                     const struct elf_file *file);

/* In hexadecimal, or NULL for want of memory. */
const char *pfa_build_id_text(struct arena *arena, const struct module *module);
