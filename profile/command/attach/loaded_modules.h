/* The ELF files that a target has loaded. They are found by their headers in its memory, which
 * cores keep too, and which stay where a program has moved its code to huge pages. */
#pragma once

#include "profile/inspect/symbols/elf/locate.h"
#include "profile/support/collections.h"

#include <elf.h>

enum { MOST_PADDINGS = 4 };

struct loaded_module {
    const char *path;          /* empty if unknown */
    uint64_t start, end, bias; /* the end includes .bss */
    uint64_t tls_size, tls_alignment;
    /* What lies before each writable segment in its first page: other bytes of the file. */
    struct address_range paddings[MOST_PADDINGS];
    size_t padding_count;
    const Elf64_Phdr *segments;
    size_t segment_count;
    struct module_copy copy;
    const struct naming *naming; /* for the caller to set; may stay NULL */
};

/* As struct loaded_module, by rising address. A want of memory shows in the arena. */
struct list list_loaded_modules(struct target *target, struct arena *arena);

/* The first of that type, or NULL. */
const Elf64_Phdr *module_segment(const struct loaded_module *module, uint32_t type);

/* The address of a note's description, whose size it sets; or 0. */
uint64_t module_note(const struct loaded_module *module, const char *name, uint32_t type,
                     size_t *size);

/* The address of the loader's first struct link_map; 0 in a static program. */
uint64_t first_loader_link(const struct list *modules);
