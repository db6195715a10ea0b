/* Names a target's variables and vtables, in any module, whether or not a stack passes through it.
 */
#pragma once

#include "profile/command/names/names.h"
#include "profile/inspect/symbols/module_copy.h"
#include "profile/support/collections.h"

enum { MOST_PADDINGS = 4 };

struct loaded_module {
    const char *path;
    uint64_t start, end, bias; /* the end includes .bss */
    uint64_t tls_size, tls_alignment;
    /* What lies before each writable segment in its first page: other bytes of the file. */
    struct address_range paddings[MOST_PADDINGS];
    size_t padding_count;
    struct module_copy copy;
    const struct naming *naming; /* for the caller to set; may stay NULL */
};

/* The ELF files that the target has loaded, as struct loaded_module, by rising address. */
struct list list_loaded_modules(struct target *target, struct arena *arena);

struct data_symbol {
    uint64_t address; /* if thread-local, the offset in the module's block */
    /* The results. */
    const char *name; /* demangled; NULL if no symbol covers the address */
    uint64_t start;
};

/* Reads the module's symbol table once, so ask for all of its addresses together. */
void name_data(const struct loaded_module *module, bool is_thread_local,
               struct data_symbol *symbols, size_t count, struct arena *arena);
