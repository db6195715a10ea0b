/* An ELF file's section headers, build id and debug link. */
#include "profile/inspect/symbols/elf/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Far above what linkers write. A corrupt size must not cost the host its memory or time. */
#define LARGEST_NAME_TABLE (4 * MIB)
#define LARGEST_SMALL_SECTION (4 * KIB)

enum { NOTE_ALIGNMENT = 4 };

bool pfa_elf_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size)
{
    return TEMP_FAILURE_RETRY(pread(file->descriptor, bytes, size, (off_t)offset)) == (ssize_t)size;
}

bool pfa_elf_holds(const struct elf_file *file, const Elf64_Shdr *section)
{
    uint64_t size = (uint64_t)file->status.st_size;
    return section->sh_type != SHT_NOBITS && section->sh_offset <= size &&
           section->sh_size <= size - section->sh_offset;
}

const Elf64_Shdr *pfa_elf_section(const struct elf_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->section_count; i++) {
        if (file->sections[i].sh_type == type && pfa_elf_holds(file, &file->sections[i]))
            return &file->sections[i];
    }
    return NULL;
}

/* The section's bytes and a terminator, or NULL. */
static const char *load(struct arena *arena, const struct elf_file *file, const Elf64_Shdr *section,
                        size_t limit)
{
    if (!pfa_elf_holds(file, section) || section->sh_size > limit)
        return NULL;
    char *bytes = ARENA_NEW(arena, char, section->sh_size + 1);
    return bytes && pfa_elf_read(file, section->sh_offset, bytes, section->sh_size) ? bytes : NULL;
}

static void read_build_id(struct elf_file *file, const Elf64_Shdr *section)
{
    struct {
        Elf64_Nhdr header;
        char owner[sizeof ELF_NOTE_GNU];
    } note;
    size_t alignment = section->sh_addralign == 8 ? 8 : NOTE_ALIGNMENT;
    size_t size = LESSER(section->sh_size, LARGEST_SMALL_SECTION);
    for (size_t at = 0; at + sizeof note <= size;) {
        if (!pfa_elf_read(file, section->sh_offset + at, &note, sizeof note))
            return;
        size_t content = align_up(at + sizeof note.header + note.header.n_namesz, alignment);
        size_t kept = LESSER(note.header.n_descsz, sizeof file->build_id);
        if (note.header.n_type == NT_GNU_BUILD_ID && note.header.n_namesz == sizeof note.owner &&
            memcmp(note.owner, ELF_NOTE_GNU, sizeof note.owner) == 0 &&
            pfa_elf_read(file, section->sh_offset + content, file->build_id, kept))
            file->build_id_size = kept;
        at = align_up(content + note.header.n_descsz, alignment);
    }
}

static void read_debug_link(struct arena *arena, struct elf_file *file, const Elf64_Shdr *section)
{
    const char *name = load(arena, file, section, LARGEST_SMALL_SECTION);
    if (!name)
        return;
    size_t crc_offset = align_up(strlen(name) + 1, sizeof file->debug_link_crc);
    if (crc_offset + sizeof file->debug_link_crc <= section->sh_size) {
        memcpy(&file->debug_link_crc, name + crc_offset, sizeof file->debug_link_crc);
        file->debug_link = name;
    }
}

const char *pfa_elf_common_path(struct arena *arena, const struct elf_file *file,
                                struct module *module)
{
    const Elf64_Shdr *link = file ? file->common_link : NULL;
    const char *path = link ? load(arena, file, link, LARGEST_SMALL_SECTION) : NULL;
    size_t id = path ? strlen(path) + 1 : 0;
    if (!path || id >= link->sh_size)
        return NULL;
    module->build_id_size = (uint8_t)LESSER(link->sh_size - id, sizeof module->build_id);
    memcpy(module->build_id, path + id, module->build_id_size);
    return path;
}

static void survey_sections(struct arena *arena, struct elf_file *file, const Elf64_Shdr *table)
{
    const char *names = load(arena, file, table, LARGEST_NAME_TABLE);
    const Elf64_Shdr *link = NULL, *lines = NULL;
    for (size_t i = 0; i < file->section_count; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        const char *name =
            names && section->sh_name < table->sh_size ? names + section->sh_name : "";
        if (!pfa_elf_holds(file, section))
            continue;
        if (section->sh_type == SHT_NOTE && file->build_id_size == 0)
            read_build_id(file, section);
        else if (strcmp(name, ".debug_line") == 0 || strcmp(name, ".zdebug_line") == 0)
            lines = section;
        else if (strcmp(name, ".gnu_debugaltlink") == 0)
            file->common_link = section;
        else if (strcmp(name, ".gnu_debuglink") == 0)
            link = section;
    }
    file->has_lines = lines;
    file->has_packed_lines = lines && lines->sh_flags & SHF_COMPRESSED;
    if (link)
        read_debug_link(arena, file, link);
}

static bool read_headers(struct arena *arena, struct elf_file *file)
{
    Elf64_Ehdr header;
    if (fstat(file->descriptor, &file->status) != 0 || !S_ISREG(file->status.st_mode) ||
        !pfa_elf_read(file, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_shentsize != sizeof(Elf64_Shdr) || header.e_shstrndx >= header.e_shnum)
        return false;
    Elf64_Shdr *sections = ARENA_NEW(arena, Elf64_Shdr, header.e_shnum);
    if (!sections ||
        !pfa_elf_read(file, header.e_shoff, sections, header.e_shnum * sizeof *sections))
        return false;
    file->sections = sections;
    file->section_count = header.e_shnum;
    survey_sections(arena, file, &sections[header.e_shstrndx]);
    return true;
}

struct elf_file *pfa_elf_adopt(struct arena *arena, int descriptor)
{
    if (descriptor < 0)
        return NULL;
    struct elf_file *file = ARENA_NEW(arena, struct elf_file, 1);
    if (file) {
        file->descriptor = descriptor;
        if (read_headers(arena, file))
            return file;
    }
    close(descriptor);
    return NULL;
}

struct elf_file *pfa_elf_open(struct arena *arena, const char *path)
{
    /* Whatever is at the path now could be a FIFO or a terminal. */
    return pfa_elf_adopt(arena, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

void pfa_elf_close(const struct elf_file *file)
{
    for (; file; file = file->common)
        close(file->descriptor);
}
