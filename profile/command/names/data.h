/* Names a target's variables and vtables, in any module, whether or not a stack passes through it.
 */
#pragma once

#include "profile/command/attach/loaded_modules.h"
#include "profile/command/names/names.h"

struct data_symbol {
    uint64_t address; /* if thread-local, the offset in the module's block */
    /* The results. */
    const char *name; /* demangled; NULL if no symbol covers the address */
    uint64_t start;
};

/* Reads the module's symbol table once, so ask for all of its addresses together. */
void name_data(const struct loaded_module *module, bool is_thread_local,
               struct data_symbol *symbols, size_t count, struct arena *arena);
