/* Matches files to modules by build id, or else by inode, date or checksum. */
#include "profile/inspect/symbols/elf/locate.h"

#include "profile/inspect/symbols/paths.h"
#include "profile/support/math.h"
#include "profile/support/parse.h"
#include "profile/support/writer.h"

#include <limits.h>
#include <unistd.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define CHECKSUM_READ (64 * KIB)

const char *pfa_build_id_text(struct arena *arena, const uint8_t *id, size_t size)
{
    char *text = ARENA_NEW(arena, char, 2 * size + 1);
    for (size_t i = 0; text && i < 2 * size; i++)
        text[i] = "0123456789abcdef"[id[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    return text;
}

bool pfa_has_build_id_of(const struct elf_file *file, const struct module *module)
{
    return file->build_id_size == module->build_id_size &&
           memcmp(file->build_id, module->build_id, module->build_id_size) == 0;
}

/* The first mapping of the module's file, or NULL if it is not loaded or cannot be found. */
static const struct target_mapping *mapping_of(const struct module_copy *module)
{
    if (!module->is_loaded)
        return NULL;
    struct target_mappings mappings = module->target->mappings(module->target);
    for (size_t i = 0; i < mappings.count; i++) {
        const struct target_mapping *mapping = mappings.items[i];
        if (mapping->start < module->record.end && module->record.start < mapping->end &&
            mapping->path[0] == '/')
            return mapping;
    }
    return NULL;
}

/* A core may be read on another machine, where a file's date proves little. */
static bool has_headers_in_core(const struct elf_file *file, const struct module_copy *module)
{
    char in_core[KIB], in_file[sizeof in_core];
    return target_read(module->target, module->record.start, in_core, sizeof in_core) &&
           pfa_elf_read(file, 0, in_file, sizeof in_file) &&
           memcmp(in_core, in_file, sizeof in_core) == 0;
}

static bool is_file_of(const struct elf_file *file, const struct module_copy *module)
{
    if (!pfa_has_build_id_of(file, &module->record))
        return false;
    if (module->record.build_id_size != 0)
        return true;
    const struct target_mapping *mapping = mapping_of(module);
    if (mapping && mapping->inode != 0)
        return mapping->inode == file->status.st_ino;
    if (module->target->kind == TARGET_CORE && !has_headers_in_core(file, module))
        return false;
    struct timespec changed = file->status.st_ctim;
    return (uint64_t)changed.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)changed.tv_nsec <
           module->record.recorded_at;
}

static struct elf_file *keep_if_of(struct elf_file *file, const struct module_copy *module)
{
    if (!file || is_file_of(file, module))
        return file;
    pfa_elf_close(file);
    return NULL;
}

static struct elf_file *open_in_target(struct arena *arena, const char *path,
                                       const struct module_copy *module)
{
    struct target *target = module->target;
    return path && *path == '/' ? pfa_elf_adopt(arena, target->open_file(target, path)) : NULL;
}

static struct elf_file *open_if_of(struct arena *arena, const char *path,
                                   const struct module_copy *module)
{
    return keep_if_of(open_in_target(arena, path, module), module);
}

static bool leads_to(struct arena *arena, const char *path, const struct module_copy *module)
{
    struct elf_file *file = open_if_of(arena, path, module);
    pfa_elf_close(file);
    return file != NULL;
}

/* The kernel knows where a loaded plugin came from. For an unloaded one there is one more guess. */
static const char *true_path(struct arena *arena, const struct module_copy *module)
{
    const struct target_mapping *mapping = mapping_of(module);
    if (mapping)
        return JOINED(arena, mapping->path);
    const char *name = module->record.relative_name;
    char *folder = ARENA_NEW(arena, char, PATH_MAX);
    if (!folder || leads_to(arena, module->record.path, module) || !getcwd(folder, PATH_MAX))
        return NULL;
    const char *path = JOINED(arena, folder, "/", name + (starts_with(name, "./") ? 2 : 0));
    return leads_to(arena, path, module) ? path : NULL;
}

void pfa_correct_module_path(struct arena *arena, struct module_copy *module)
{
    const char *path = module->record.relative_name ? true_path(arena, module) : NULL;
    if (!path)
        return;
    module->record.path = path;
    /* So that it is still known after the plugin has gone, unless it went just now. */
    const struct module *own =
        module->target->kind == TARGET_SELF ? pfa_module_by_id(module->record.id) : NULL;
    if (own && pfa_module_is_loaded(own) == module->is_loaded)
        pfa_module_set_path(own, path);
}

static struct elf_file *open_through_proc(struct arena *arena, const char *name,
                                          const struct module_copy *module)
{
    struct target *target = module->target;
    return keep_if_of(pfa_elf_adopt(arena, target->open_proc(target, name)), module);
}

/* The kernel keeps a file that was deleted or replaced. A library's takes privilege to open. */
static struct elf_file *open_loaded_file(struct arena *arena, const struct module_copy *module)
{
    struct elf_file *file = open_if_of(arena, module->record.path, module);
    if (!file && module->record.is_main_program)
        file = open_through_proc(arena, "exe", module);
    const struct target_mapping *mapping = file ? NULL : mapping_of(module);
    if (!mapping)
        return file;
    char name[sizeof "map_files/ffffffffffffffff-ffffffffffffffff"] = "";
    struct writer out = { .buffer = name, .capacity = sizeof name };
    write_text(&out, "map_files/");
    pfa_write_hex(&out, mapping->start, 1);
    write_char(&out, '-');
    pfa_write_hex(&out, mapping->end, 1);
    file = open_through_proc(arena, name, module);
    return file ? file : open_if_of(arena, mapping->path, module);
}

static struct elf_file *open_by_build_id(struct arena *arena, const struct module_copy *module)
{
    const char *id =
        pfa_build_id_text(arena, module->record.build_id, module->record.build_id_size);
    if (!id || !*id)
        return NULL;
    const char folder[] = { id[0], id[1], '/', '\0' };
    const char *path = JOINED(arena, DEBUG_DIRECTORY, "/.build-id/", folder, id + 2, ".debug");
    struct elf_file *debug = open_if_of(arena, path, module);
    /* A container seldom has debug files, but its host may. */
    if (!debug && path && module->target->kind == TARGET_PROCESS)
        debug = keep_if_of(pfa_elf_open(arena, path), module);
    return debug;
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
static struct elf_file *open_by_debug_link(struct arena *arena, const struct module_copy *copy,
                                           const struct elf_file *file)
{
    const struct module *module = &copy->record;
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
        struct elf_file *debug = open_in_target(arena, paths[i], copy);
        /* The link may have the module's own name, and so lead back to it. */
        if (debug && debug->status.st_ino != file->status.st_ino &&
            pfa_has_build_id_of(debug, module) &&
            (module->build_id_size != 0 || has_checksum(arena, debug, file->debug_link_crc)))
            return debug;
        pfa_elf_close(debug);
    }
    return NULL;
}

void pfa_open_common_file(struct arena *arena, struct target *target, struct elf_file *file)
{
    struct module_copy wanted = { .target = target };
    const char *path = pfa_elf_common_path(arena, file, &wanted.record);
    if (!file || !path)
        return;
    char *folder = *path != '/' ? pfa_path_of_descriptor(arena, file->descriptor) : NULL;
    if (folder) {
        *(char *)base_name(folder) = '\0';
        path = JOINED(arena, folder, path);
    }
    file->common = open_if_of(arena, path, &wanted);
    if (!file->common)
        file->common = open_by_build_id(arena, &wanted);
    /* The debug file may be the host's, for a container. */
    if (!file->common && path && starts_with(path, DEBUG_DIRECTORY "/") && !strstr(path, "/.."))
        file->common = keep_if_of(pfa_elf_open(arena, path), &wanted);
}

struct module_files pfa_open_module_files(struct arena *arena, const struct module_copy *module)
{
    struct module_files files = { .loaded = open_loaded_file(arena, module) };
    if (!files.loaded || !files.loaded->has_lines)
        files.debug = open_by_build_id(arena, module);
    if (!files.debug && files.loaded && !files.loaded->has_lines && files.loaded->debug_link)
        files.debug = open_by_debug_link(arena, module, files.loaded);
    pfa_open_common_file(arena, module->target, files.debug ? files.debug : files.loaded);
    return files;
}

void pfa_close_module_files(struct module_files files)
{
    pfa_elf_close(files.loaded);
    pfa_elf_close(files.debug);
}
