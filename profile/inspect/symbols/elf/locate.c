/* Matches files to modules by build id, or else by inode, date or checksum. */
#include "profile/inspect/symbols/elf/locate.h"

#include "profile/inspect/symbols/elf/mappings.h"
#include "profile/inspect/symbols/paths.h"
#include "profile/support/crc32.h"
#include "profile/support/scan.h"

#include <limits.h>
#include <unistd.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define CHECKSUM_READ (64 * KIB)

const char *pfa_build_id_text(struct arena *arena, const struct module *module)
{
    char *text = ARENA_NEW(arena, char, 2 * (size_t)module->build_id_size + 1);
    for (size_t i = 0; text && i < 2 * (size_t)module->build_id_size; i++)
        text[i] = "0123456789abcdef"[module->build_id[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    return text;
}

static bool has_build_id_of(const struct elf_file *file, const struct module *module)
{
    return file->build_id_size == module->build_id_size &&
           memcmp(file->build_id, module->build_id, module->build_id_size) == 0;
}

static bool holds_module(const struct file_mapping *mapping, const void *context)
{
    const struct module *module = context;
    return mapping->start < module->end && module->start < mapping->end;
}

static bool is_file_of(struct arena *arena, const struct elf_file *file,
                       const struct module *module)
{
    if (!has_build_id_of(file, module))
        return false;
    if (module->build_id_size != 0)
        return true;
    struct file_mapping mapping;
    if (pfa_module_is_loaded(module) &&
        pfa_find_file_mapping(arena, holds_module, module, &mapping))
        return mapping.inode == file->status.st_ino;
    struct timespec changed = file->status.st_ctim;
    return (uint64_t)changed.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)changed.tv_nsec <
           module->recorded_at;
}

static struct elf_file *open_if_of(struct arena *arena, const char *path,
                                   const struct module *module)
{
    struct elf_file *file = path ? pfa_elf_open(arena, path) : NULL;
    if (!file || is_file_of(arena, file, module))
        return file;
    pfa_elf_close(file);
    return NULL;
}

static bool leads_to(struct arena *arena, const char *path, const struct module *module)
{
    struct elf_file *file = open_if_of(arena, path, module);
    pfa_elf_close(file);
    return file != NULL;
}

/* The kernel knows where a loaded plugin came from. For an unloaded one there is one more guess. */
static void settle_path(struct arena *arena, const struct module *module, const char *name)
{
    struct file_mapping mapping;
    if (pfa_find_file_mapping(arena, holds_module, module, &mapping) &&
        pfa_module_is_loaded(module)) {
        pfa_module_settle_path(module, mapping.path);
        return;
    }
    char *folder = ARENA_NEW(arena, char, PATH_MAX);
    if (!folder || leads_to(arena, module->path, module) || !getcwd(folder, PATH_MAX))
        return;
    const char *path = JOINED(arena, folder, "/", name + (starts_with(name, "./") ? 2 : 0));
    if (leads_to(arena, path, module))
        pfa_module_settle_path(module, path);
}

struct elf_file *pfa_open_module_file(struct arena *arena, const struct module *module)
{
    const char *relative_name = module->relative_name;
    if (relative_name)
        settle_path(arena, module, relative_name);
    struct elf_file *file = module->path[0] == '/' ? open_if_of(arena, module->path, module) : NULL;
    if (!file && module->is_main_program)
        file = open_if_of(arena, "/proc/thread-self/exe", module);
    return file;
}

static struct elf_file *open_by_build_id(struct arena *arena, const struct module *module)
{
    const char *id = module->build_id_size != 0 ? pfa_build_id_text(arena, module) : NULL;
    if (!id)
        return NULL;
    const char folder[] = { id[0], id[1], '/', '\0' };
    return open_if_of(
        arena, JOINED(arena, DEBUG_DIRECTORY, "/.build-id/", folder, id + 2, ".debug"), module);
}

static bool has_checksum(struct arena *arena, const struct elf_file *file, uint32_t expected)
{
    struct crc32 *crc = ARENA_NEW(arena, struct crc32, 1);
    char *buffer = ARENA_NEW(arena, char, CHECKSUM_READ);
    if (!crc || !buffer)
        return false;
    pfa_crc32_start(crc);
    for (size_t at = 0; at < (size_t)file->status.st_size; at += CHECKSUM_READ) {
        size_t size = LESSER(CHECKSUM_READ, (size_t)file->status.st_size - at);
        if (!pfa_elf_read(file, at, buffer, size))
            return false;
        pfa_crc32_add(crc, buffer, size);
    }
    return crc->value == expected;
}

/* The places where gdb looks. */
static struct elf_file *open_by_debug_link(struct arena *arena, const struct module *module,
                                           const struct elf_file *file)
{
    const char *folder =
        pfa_arena_copy_text(arena, module->path, (size_t)(base_name(module->path) - module->path));
    if (!folder)
        return NULL;
    const char *paths[] = {
        JOINED(arena, folder, file->debug_link),
        JOINED(arena, folder, ".debug/", file->debug_link),
        JOINED(arena, DEBUG_DIRECTORY, folder, file->debug_link),
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct elf_file *debug = paths[i] ? pfa_elf_open(arena, paths[i]) : NULL;
        /* The link may have the module's own name, and so lead back to it. */
        if (debug && debug->status.st_ino != file->status.st_ino &&
            has_build_id_of(debug, module) &&
            (module->build_id_size != 0 || has_checksum(arena, debug, file->debug_link_crc)))
            return debug;
        pfa_elf_close(debug);
    }
    return NULL;
}

struct elf_file *pfa_open_debug_file(struct arena *arena, const struct module *module,
                                     const struct elf_file *file)
{
    struct elf_file *debug = open_by_build_id(arena, module);
    return debug || !file || !file->debug_link ? debug : open_by_debug_link(arena, module, file);
}
