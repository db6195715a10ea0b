/* The unwinder's side of the module records; modules.h is the reports' side. */
#pragma once

#include "alloc/base/lock.h"
#include "profile/record/unwind/loader/image.h"
#include "profile/record/unwind/modules.h"
#include "profile/record/unwind/tables.h"

/* Immutable once published. A plugin is a module that dlclose may unload. */
struct module_record {
    struct module module;
    struct module_record *first; /* the one with the module's first_id */
    bool is_plugin;
    struct unwind_tables tables;

    /* What a plugin is recognised by, besides its addresses. */
    const char *loader_name;
    unsigned landmark_count;
    struct landmark landmarks[MOST_LANDMARKS];
    const uint32_t *landmark_words; /* copies of them, end to end */
};

/* The root of every record. Written under pfa_modules_lock. */
struct module_table {
    _Atomic uint32_t count;
    struct hash_table latest_by_start;
    struct id_table by_id;
    const char *const *wrappers; /* the setting, for readers outside the process */
};

extern INTERNAL struct module_table pfa_module_table;

void pfa_modules_start(void);

static inline void module_keep_build_id(struct module *module, struct reader id)
{
    while (reader_has_more(&id) && module->build_id_size < BUILD_ID_CAPACITY)
        module->build_id[module->build_id_size++] = read_byte(&id);
}

/* Finds or makes the record of what is loaded at an address that the stack runs through. NULL for
 * generated code; or for want of memory or ids, which sets `has_failed`. Keeps errno. */
const struct module_record *pfa_module_at(uintptr_t address, bool *has_failed);

/* A faster way for an address outside the permanent modules. Gives 0 for generated code, and an id
 * that no module has if pfa_module_at needs to take a look. */
uint32_t pfa_plugin_id_at(uintptr_t address);

extern INTERNAL struct lock pfa_modules_lock;
