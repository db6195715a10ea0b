/* Searches the loaded modules for an exported symbol. */
#include "alloc/entry/new/runtime.h"

#include "alloc/base/elf_segments.h"
#include "alloc/entry/exports.h"

enum closeness { NOT_FOUND, UNRELATED, NEEDED_BY_CALLER, CALLER_ITSELF };

struct search {
    const char *name;
    uintptr_t caller;
    struct dynamic_module calling_module;
    enum closeness closeness;
    void *address;
};

static enum closeness closeness_to(struct dynamic_module caller, struct dynamic_module module)
{
    if (caller.dynamic == module.dynamic)
        return CALLER_ITSELF;
    return pfa_needs(caller, module) ? NEEDED_BY_CALLER : UNRELATED;
}

static int note_calling_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    if (segment_holding(info->dlpi_phdr, info->dlpi_phnum, search->caller - info->dlpi_addr))
        search->calling_module = pfa_dynamic_module(info);
    return search->calling_module.dynamic != NULL;
}

static int note_closest_export(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    struct dynamic_module module = pfa_dynamic_module(info);
    void *address = pfa_exported_address(module, search->name);
    enum closeness closeness = address ? closeness_to(search->calling_module, module) : NOT_FOUND;
    if (closeness > search->closeness) {
        search->closeness = closeness;
        search->address = address;
    }
    return 0;
}

void *pfa_look_up_symbol(const char *name, const void *caller)
{
    struct search search = { .name = name, .caller = (uintptr_t)caller };
    dl_iterate_phdr(note_calling_module, &search);
    dl_iterate_phdr(note_closest_export, &search);
    return search.address;
}
