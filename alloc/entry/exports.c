/* Follows a module's dynamic section to its names. */
#include "alloc/entry/exports.h"

#include "alloc/base/elf_segments.h"

#include <string.h>

struct hash_header {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    ElfW(Addr) filter[];
};

struct dynamic_module pfa_dynamic_module(const struct dl_phdr_info *info)
{
    struct dynamic_module module = { .base = info->dlpi_addr };
    const ElfW(Phdr) *dynamic = find_segment(info->dlpi_phdr, info->dlpi_phnum, PT_DYNAMIC, 0);
    if (dynamic)
        module.dynamic = (const void *)(module.base + dynamic->p_vaddr);
    return module;
}

static uintptr_t dynamic_value(struct dynamic_module module, int64_t tag)
{
    for (const ElfW(Dyn) *entry = module.dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* The loader has added the base already, except where the section is read-only, as in the vDSO. */
static const void *dynamic_table(struct dynamic_module module, int64_t tag)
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

static bool defines(const ElfW(Sym) * symbol, const char *strings, const char *name)
{
    return symbol->st_shndx != SHN_UNDEF && strcmp(strings + symbol->st_name, name) == 0;
}

const ElfW(Sym) * pfa_exported_symbol(struct dynamic_module module, const char *name)
{
    const struct hash_header *table = dynamic_table(module, DT_GNU_HASH);
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *strings = dynamic_table(module, DT_STRTAB);
    /* The older kind is rare, and its second word counts the symbols. */
    const uint32_t *older_table = table ? NULL : dynamic_table(module, DT_HASH);
    for (uint32_t index = 0; older_table && index < older_table[1]; index++) {
        if (defines(&symbols[index], strings, name))
            return &symbols[index];
    }
    if (!table || table->bucket_count == 0)
        return NULL;
    const uint32_t *buckets = (const void *)(table->filter + table->filter_words);
    const uint32_t *chain = buckets + table->bucket_count;
    for (uint32_t index = buckets[gnu_hash(name) % table->bucket_count]; index != 0; index++) {
        if (defines(&symbols[index], strings, name))
            return &symbols[index];
        bool ends_chain = chain[index - table->first_symbol] & 1;
        if (ends_chain)
            break;
    }
    return NULL;
}

void *pfa_exported_address(struct dynamic_module module, const char *name)
{
    const ElfW(Sym) *symbol = pfa_exported_symbol(module, name);
    return symbol ? (void *)(module.base + symbol->st_value) : NULL;
}

bool pfa_imports(struct dynamic_module module, const char *name)
{
    const struct hash_header *table = dynamic_table(module, DT_GNU_HASH);
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *strings = dynamic_table(module, DT_STRTAB);
    /* Undefined symbols come before those that the table holds. */
    for (uint32_t index = 1; table && index < table->first_symbol; index++) {
        if (strcmp(strings + symbols[index].st_name, name) == 0)
            return true;
    }
    return false;
}

static const char *soname_of(struct dynamic_module module)
{
    const char *strings = dynamic_table(module, DT_STRTAB);
    return strings ? strings + dynamic_value(module, DT_SONAME) : "";
}

bool pfa_has_soname(struct dynamic_module module, const char *soname)
{
    return strcmp(soname_of(module), soname) == 0;
}

bool pfa_needs(struct dynamic_module user, struct dynamic_module module)
{
    const char *strings = dynamic_table(user, DT_STRTAB);
    for (const ElfW(Dyn) *entry = user.dynamic; strings && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED && pfa_has_soname(module, strings + entry->d_un.d_val))
            return true;
    }
    return false;
}
