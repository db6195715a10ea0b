/* Finds the files that describe a module. What is at its path now may be another build, whose
 * names would be wrong, so each file has to prove that it belongs. */
#pragma once

#include "profile/inspect/symbols/elf/file.h"
#include "profile/inspect/target/target.h"
#include "profile/record/unwind/modules.h"

/* ---- module_copy.c ----
 * A module's record, read out of a target. */

/* These are called only if the target is the calling process. The command has no such target, and
 * must not be linked with the recorder. */
#pragma weak pfa_module_by_id
#pragma weak pfa_module_is_loaded
#pragma weak pfa_module_set_path

struct module_copy {
    struct target *target; /* opens its files */
    struct module record;  /* whose texts are copies too */
    bool is_loaded;
};

/* The latest record of the module that frames name by this id. NULL if it has none that is sound,
 * or for want of memory. */
struct module_copy *pfa_copy_module(struct arena *arena, struct target *target, uint32_t id);

/* The target's PROFALLOC_WRAPPERS, or NULL. */
const char *pfa_copy_wrappers(struct arena *arena, struct target *target);

/* ---- locate.c ---- */

/* Either may be NULL. */
struct module_files {
    struct elf_file *loaded;
    struct elf_file *debug; /* not sought if the first has lines */
};

struct module_files pfa_open_module_files(struct arena *arena, const struct module_copy *module);
void pfa_close_module_files(struct module_files files);

bool pfa_has_build_id_of(const struct elf_file *file, const struct module *module);

/* Sets `common` of a file, which may be NULL. */
void pfa_open_common_file(struct arena *arena, struct target *target, struct elf_file *file);

/* Corrects the path of a library that was opened by a relative name. */
void pfa_correct_module_path(struct arena *arena, struct module_copy *module);

/* In hexadecimal, or NULL for want of memory. */
const char *pfa_build_id_text(struct arena *arena, const uint8_t *id, size_t size);
