/* An ELF file's section headers, build id and debug link. */
#include "profile/inspect/symbols/elf/file.h"

#include "alloc/base/elf_segments.h"
#include "profile/record/unwind/loader/image.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Far above what linkers write. A corrupt size must not cost the host its memory or time. */
#define LARGEST_NAME_TABLE (4 * MIB)
#define LARGEST_SMALL_SECTION (4 * KIB)

enum { MOST_SEGMENTS = 64 };

bool pfa_elf_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size)
{
    return TEMP_FAILURE_RETRY(pread(file->descriptor, bytes, size, (off_t)offset)) == (ssize_t)size;
}

Elf64_Phdr pfa_elf_segment(int descriptor, uint32_t type, uint32_t flags)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    ssize_t size =
        pread(descriptor, &header, sizeof header, 0) == sizeof header
            ? pread(descriptor, segments, LESSER(header.e_phnum, MOST_SEGMENTS) * sizeof *segments,
                    (off_t)header.e_phoff)
            : 0;
    const Elf64_Phdr *found =
        find_segment(segments, (size_t)GREATER(size, 0) / sizeof *segments, type, flags);
    return found ? *found : (Elf64_Phdr){ PT_NULL };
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

static void read_build_id(struct arena *arena, struct elf_file *file, const Elf64_Shdr *section)
{
    size_t size = LESSER(section->sh_size, LARGEST_SMALL_SECTION);
    uint64_t *notes = ARENA_NEW(arena, uint64_t, size / sizeof *notes + 1);
    if (!notes || !pfa_elf_read(file, section->sh_offset, notes, size))
        return;
    struct reader all = { .at = (uintptr_t)notes, .end = (uintptr_t)notes + size };
    struct reader id = pfa_find_build_id(all, section->sh_addralign);
    while (reader_has_more(&id) && file->build_id_size < sizeof file->build_id)
        file->build_id[file->build_id_size++] = read_byte(&id);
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
            read_build_id(arena, file, section);
        else if (strcmp(name, ".debug_line") == 0 || strcmp(name, ".zdebug_line") == 0)
            lines = section;
        else if (strcmp(name, ".gnu_debugaltlink") == 0)
            file->common_link = section;
        else if (strcmp(name, ".gnu_debuglink") == 0)
            link = section;
        file->is_of_go |= strcmp(name, ".note.go.buildid") == 0;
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
