/* Reads the sections of an ELF file that may be truncated or corrupt. It reads with pread, since a
 * mapping would raise SIGBUS if the file shrank meanwhile. */
#pragma once

#include "profile/inspect/symbols/place.h"
#include "profile/record/unwind/modules.h"
#include "profile/support/arena.h"

#include <elf.h>
#include <sys/stat.h>

struct elf_file {
    int descriptor;
    struct stat status;
    const Elf64_Shdr *sections;
    size_t section_count;
    size_t build_id_size;
    uint8_t build_id[BUILD_ID_CAPACITY];
    bool has_lines, is_of_go;
    const char *debug_link; /* the name of its separate debug file, or NULL */
    uint32_t debug_link_crc;
    bool has_packed_lines;
    /* `dwz -m` moves what several files have in common into one, whose path and build id this
     * section has. The file, if it was found, is closed with this one. */
    const Elf64_Shdr *common_link;
    struct elf_file *common;
};

/* Takes over the descriptor, which may be -1. NULL unless it is of a 64-bit ELF file with sections.
 * Close what it returns. */
struct elf_file *pfa_elf_adopt(struct arena *arena, int descriptor);
/* The same for a path of the calling process. */
struct elf_file *pfa_elf_open(struct arena *arena, const char *path);
void pfa_elf_close(const struct elf_file *file);

/* The path that the file's common_link gives, or NULL. Sets the build id of `module`. */
const char *pfa_elf_common_path(struct arena *arena, const struct elf_file *file,
                                struct module *module);

/* Whether all `size` bytes could be read. */
bool pfa_elf_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size);

/* As find_segment, in a file that need have no sections. Zeroed if there is none. */
Elf64_Phdr pfa_elf_segment(int descriptor, uint32_t type, uint32_t flags);

/* Whether the section's bytes are all within the file. */
bool pfa_elf_holds(const struct elf_file *file, const Elf64_Shdr *section);

/* The first section of that type that the file holds, or NULL. */
const Elf64_Shdr *pfa_elf_section(const struct elf_file *file, uint32_t type);

/* ---- symbols.c ----
 * Looks functions up in an ELF file's symbol tables. */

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
