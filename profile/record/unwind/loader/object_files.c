/* Reads /proc and ELF files with bare system calls, which nobody wraps and nothing cancels. */
#include "profile/record/unwind/loader/objects.h"

#include "alloc/base/elf_segments.h"
#include "alloc/base/kernel.h"
#include "alloc/base/metadata.h"
#include "profile/support/maps_line.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>

/* With a path whose every byte the kernel has escaped. */
#define LONGEST_MAPS_LINE (20 * KIB)

/* Not on the stack, which may be small. */
static SPARSE_TABLE char text[LONGEST_MAPS_LINE];
static const char *first_folder;

static long open_file(const char *path)
{
    return SYSTEM_CALL(openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC);
}

static char *without_deleted_mark(char *path)
{
    path[length_before_deleted_mark(path)] = '\0';
    return path;
}

static const char *path_of_executable(void)
{
    long length =
        SYSTEM_CALL(readlinkat, AT_FDCWD, (long)"/proc/self/exe", (long)text, sizeof text - 1);
    if (length <= 0)
        return NULL;
    text[length] = '\0';
    return without_deleted_mark(text);
}

/* NULL unless the line has a file at `address`. */
static const char *path_in_line(const char *text_of_line, uintptr_t address)
{
    struct maps_line line;
    bool is_there = parse_maps_line(text_of_line, &line) && line.inode != 0 &&
                    address >= line.start && address < line.end;
    return is_there ? without_deleted_mark((char *)line.path) : NULL;
}

static const char *path_mapped_at(uintptr_t address)
{
    /* Not /proc/self, which is empty once the main thread has exited. */
    long file = open_file("/proc/thread-self/maps");
    if (file < 0)
        return NULL;
    const char *path = NULL;
    for (size_t kept = 0; !path;) {
        long count = SYSTEM_CALL(read, file, (long)(text + kept), (long)(sizeof text - kept));
        if (count == -EINTR)
            continue;
        if (count <= 0)
            break;
        char *line = text, *end = text + kept + count;
        for (char *newline; !path && (newline = memchr(line, '\n', (size_t)(end - line)));) {
            *newline = '\0';
            path = path_in_line(line, address);
            line = newline + 1;
        }
        kept = path ? 0 : (size_t)(end - line);
        memmove(text, line, kept);
    }
    SYSTEM_CALL(close, file);
    return path;
}

void pfa_note_first_folder(void)
{
    long size = SYSTEM_CALL(getcwd, (long)text, sizeof text);
    char *copy = size > 0 && text[0] == '/' ? pfa_metadata_allocate((size_t)size, 1) : NULL;
    first_folder = copy ? memcpy(copy, text, (size_t)size) : NULL;
}

static const char *path_from_first_folder(const char *name)
{
    if (name[0] == '/' || !first_folder || strlen(first_folder) + 1 + strlen(name) >= sizeof text)
        return name;
    while (starts_with(name, "./"))
        name += strlen("./");
    stpcpy(stpcpy(stpcpy(text, first_folder), first_folder[1] ? "/" : ""), name);
    return text;
}

/* As in `ld.so ./program`, where the kernel takes the loader for the program. */
static bool was_started_by_loader(const struct loaded_object *program)
{
    return find_segment(program->headers, program->header_count, PT_INTERP, 0) &&
           getauxval(AT_BASE) == 0;
}

bool pfa_has_relative_name(const struct loaded_object *object)
{
    return !object->is_main_program && object->name[0] != '/' &&
           object->start != getauxval(AT_SYSINFO_EHDR);
}

const char *pfa_object_path(const struct loaded_object *object)
{
    if (!object->is_main_program)
        return pfa_has_relative_name(object) ? path_from_first_folder(object->name) : object->name;
    const char *path = was_started_by_loader(object) ? NULL : path_of_executable();
    if (!path)
        path = path_mapped_at(object->start);
    const char *name = (const char *)getauxval(AT_EXECFN);
    return path ? path : path_from_first_folder(name ? name : "");
}

static bool read_at(long file, void *buffer, size_t size, uint64_t offset)
{
    return SYSTEM_CALL(pread64, file, (long)buffer, (long)size, (long)offset) == (long)size;
}

static uintptr_t find_eh_frame_section(long file)
{
    static const char wanted[] = ".eh_frame";
    Elf64_Ehdr header;
    Elf64_Shdr names, section;
    if (!read_at(file, &header, sizeof header, 0) ||
        !read_at(file, &names, sizeof names, header.e_shoff + header.e_shstrndx * sizeof names))
        return 0;
    for (size_t i = 0; i < header.e_shnum; i++) {
        char name[sizeof wanted];
        if (read_at(file, &section, sizeof section, header.e_shoff + i * sizeof section) &&
            read_at(file, name, sizeof name, names.sh_offset + section.sh_name) &&
            memcmp(name, wanted, sizeof name) == 0)
            return section.sh_addr;
    }
    return 0;
}

uintptr_t pfa_file_eh_frame_address(const char *path)
{
    long file = open_file(path);
    if (file < 0)
        return 0;
    uintptr_t address = find_eh_frame_section(file);
    SYSTEM_CALL(close, file);
    return address;
}
