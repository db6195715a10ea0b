/* Looks functions up in an ELF file's symbol tables. */
#pragma once

#include "profile/inspect/symbols/elf/file.h"
#include "profile/inspect/symbols/place.h"

/* Sorts the places, and gives each the symbol that contains it, if the file has one of that type:
 * STT_FUNC, STT_OBJECT or STT_TLS. */
void pfa_elf_name_places(struct arena *scratch, const struct elf_file *file, unsigned type,
                         struct places places, struct names *names);

/* Of a module's file and its debug file, either of which may be NULL. */
static inline const struct elf_file *pfa_file_with_names(const struct elf_file *file,
                                                         const struct elf_file *debug)
{
    return debug && (!file || pfa_elf_section(debug, SHT_SYMTAB)) ? debug : file;
}

/* The offset of an exported function, or 0. */
uint64_t pfa_elf_find_export(struct arena *scratch, const struct elf_file *file, const char *name);
