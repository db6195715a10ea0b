/* Reads the dynamic symbol tables of loaded modules. Uses no heap and leaves dlerror alone. */
#pragma once

#include "alloc/base/base.h"

#include <link.h>

struct dynamic_module {
    uintptr_t base;
    const ElfW(Dyn) * dynamic; /* NULL if there is no such section */
};

struct dynamic_module pfa_dynamic_module(const struct dl_phdr_info *info);

/* The module's definition of a name, or NULL. */
const ElfW(Sym) * pfa_exported_symbol(struct dynamic_module module, const char *name);
void *pfa_exported_address(struct dynamic_module module, const char *name);
bool pfa_imports(struct dynamic_module module, const char *name);

bool pfa_has_soname(struct dynamic_module module, const char *soname);
/* Whether `user` lists `module` among the libraries that it needs. */
bool pfa_needs(struct dynamic_module user, struct dynamic_module module);
