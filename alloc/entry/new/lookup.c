/* Searches the hash tables of the loaded modules for an exported symbol. */
#include "alloc/entry/new/lookup.h"

#include <link.h>
#include <string.h>

#include "alloc/base/base.h"

struct module {
    uintptr_t base;
    const ElfW(Dyn) * dynamic;
};

enum closeness { NOT_FOUND, UNRELATED, NEEDED_BY_CALLER, CALLER_ITSELF };

struct search {
    const char *name;
    uintptr_t caller;
    struct module calling_module;
    enum closeness closeness;
    void *address;
};

static struct module module_of(const struct dl_phdr_info *info)
{
    struct module module = { .base = info->dlpi_addr };
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            module.dynamic = (const void *)(module.base + info->dlpi_phdr[i].p_vaddr);
    }
    return module;
}

static uintptr_t dynamic_value(struct module module, int64_t tag)
{
    for (const ElfW(Dyn) *entry = module.dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* The loader has added the base already, except where the section is read-only, as in the vDSO. */
static const void *dynamic_table(struct module module, int64_t tag)
{
    uintptr_t value = dynamic_value(module, tag);
    return (const void *)(value != 0 && value < module.base ? module.base + value : value);
}

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;
    while (*name)
        hash = hash * 33 + (unsigned char)*name++;
    return hash;
}

static void *exported_by(struct module module, const char *name)
{
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
        ElfW(Addr) filter[];
    } *table = dynamic_table(module, DT_GNU_HASH);
    if (!table || table->bucket_count == 0)
        return NULL;
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *strings = dynamic_table(module, DT_STRTAB);
    const uint32_t *buckets = (const void *)(table->filter + table->filter_words);
    const uint32_t *chain = buckets + table->bucket_count;
    for (uint32_t index = buckets[gnu_hash(name) % table->bucket_count]; index != 0; index++) {
        const ElfW(Sym) *symbol = &symbols[index];
        if (symbol->st_shndx != SHN_UNDEF && strcmp(strings + symbol->st_name, name) == 0)
            return (void *)(module.base + symbol->st_value);
        bool ends_chain = chain[index - table->first_symbol] & 1;
        if (ends_chain)
            break;
    }
    return NULL;
}

static enum closeness closeness_to(struct module caller, struct module module)
{
    if (caller.dynamic == module.dynamic)
        return CALLER_ITSELF;
    const char *soname = dynamic_table(module, DT_STRTAB);
    if (!soname)
        return UNRELATED;
    soname += dynamic_value(module, DT_SONAME);
    const char *strings = dynamic_table(caller, DT_STRTAB);
    for (const ElfW(Dyn) *entry = caller.dynamic; strings && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED && strcmp(strings + entry->d_un.d_val, soname) == 0)
            return NEEDED_BY_CALLER;
    }
    return UNRELATED;
}

static int note_calling_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->caller - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            search->calling_module = module_of(info);
    }
    return search->calling_module.dynamic != NULL;
}

static int note_closest_export(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    struct module module = module_of(info);
    void *address = exported_by(module, search->name);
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
