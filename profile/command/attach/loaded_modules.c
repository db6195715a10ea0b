/* Looks for ELF headers at the starts of mappings, and tells a loaded file from one that is read.
 */
#include "profile/command/attach/loaded_modules.h"

#include "alloc/base/elf_segments.h"
#include "profile/command/attach/notes.h"
#include "profile/support/parse.h"

#include <link.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 64, MOST_NOTE_BYTES = 4096, MOST_DYNAMIC_ENTRIES = 4096 };

const Elf64_Phdr *module_segment(const struct loaded_module *module, uint32_t type)
{
    return find_segment(module->segments, module->segment_count, type, 0);
}

uint64_t module_note(const struct loaded_module *module, const char *name, uint32_t type,
                     size_t *size)
{
    char bytes[MOST_NOTE_BYTES];
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type != PT_NOTE)
            continue;
        uint64_t address = module->bias + segment->p_vaddr;
        struct notes notes = { bytes, LESSER(segment->p_filesz, sizeof bytes),
                               .alignment = segment->p_align == 8 ? 8 : 4 };
        /* What lies past the first page of a module is not in a core. */
        if (!target_read(module->copy.target, address, bytes, notes.size)) {
            notes.size = LESSER(notes.size, SMALLEST_PAGE - address % SMALLEST_PAGE);
            if (!target_read(module->copy.target, address, bytes, notes.size))
                continue;
        }
        for (struct note note; take_note(&notes, &note);) {
            if (is_note(&note, name, type)) {
                *size = note.description_size;
                return address + (uint64_t)(note.description - bytes);
            }
        }
    }
    return 0;
}

uint64_t first_loader_link(const struct list *modules)
{
    for (size_t i = 0; i < modules->count; i++) {
        const struct loaded_module *module = modules->items[i];
        struct target *target = module->copy.target;
        const Elf64_Phdr *dynamic = module_segment(module, PT_DYNAMIC);
        Elf64_Dyn entry;
        struct r_debug debug;
        for (size_t at = 0;
             dynamic && at < MOST_DYNAMIC_ENTRIES * sizeof entry &&
             target_read(target, module->bias + dynamic->p_vaddr + at, &entry, sizeof entry) &&
             entry.d_tag != DT_NULL;
             at += sizeof entry) {
            if (entry.d_tag == DT_DEBUG && TARGET_COPY(target, entry.d_un.d_ptr, &debug))
                return (uintptr_t)debug.r_map;
        }
    }
    return 0;
}

/* Reading a device's memory can have effects, and a process's anonymous data may be served by a
 * userfaultfd. A core that does not list its files has them as anonymous memory. */
static bool may_start_module(const struct target *target, const struct target_mapping *mapping)
{
    const char *path = mapping->path;
    if (!mapping->is_readable || *path == '[' ||
        (starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/") &&
         !starts_with(path, "/dev/hugepages/") && !starts_with(path, "/dev/zero")))
        return starts_with(path, "[anon") && mapping->is_executable;
    return mapping->is_executable || (mapping->file_offset == 0 && !mapping->is_shared &&
                                      (*path == '/' || target->kind == TARGET_CORE));
}

static bool read_segments(struct loaded_module *module, Elf64_Phdr segments[MOST_SEGMENTS])
{
    struct target *target = module->copy.target;
    Elf64_Ehdr file;
    if (!target_read(target, module->start, &file, sizeof file) || !is_own_kind_of_elf(&file) ||
        file.e_phnum > MOST_SEGMENTS ||
        !target_read(target, module->start + file.e_phoff, segments,
                     file.e_phnum * sizeof *segments))
        return false;
    module->segments = segments;
    module->segment_count = file.e_phnum;
    const Elf64_Phdr *first = module_segment(module, PT_LOAD);
    module->bias = first ? module->start - (first->p_vaddr - first->p_offset) : 0;
    return first != NULL;
}

/* `mappings` start with the module's first. False for a file that the program mapped to read it,
 * which has one mapping and no code. */
static bool lay_out(struct loaded_module *module, struct target_mappings mappings)
{
    bool is_loaded = false;
    size_t next = 0;
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        uint64_t start = module->bias + segment->p_vaddr;
        if (segment->p_flags & PF_W && module->padding_count < MOST_PADDINGS)
            module->paddings[module->padding_count++] = (struct address_range){
                GREATER(align_down(start, (size_t)getpagesize()), module->end), start
            };
        module->end = GREATER(module->end, start + segment->p_memsz);
        while (next + 1 < mappings.count && mappings.items[next]->end <= start)
            next++;
        const struct target_mapping *mapping = mappings.items[next];
        bool is_of_file = *mapping->path == '/' &&
                          mapping->file_offset + start - mapping->start == segment->p_offset;
        /* Huge pages have a file's name too, so the last segment's is the surest. */
        if (is_of_file)
            module->path = mapping->path;
        is_loaded |=
            (is_of_file && next != 0) || (segment->p_flags & PF_X && mapping->is_executable &&
                                          start - mapping->start < (size_t)getpagesize());
    }
    return is_loaded && module->end > module->start;
}

static void describe(struct loaded_module *module)
{
    struct target *target = module->copy.target;
    const Elf64_Phdr *locals = module_segment(module, PT_TLS);
    module->tls_size = locals ? locals->p_memsz : 0;
    module->tls_alignment = locals ? locals->p_align : 0;
    module->copy.is_loaded = true;
    struct module *record = &module->copy.record;
    record->path = module->path;
    record->start = module->start;
    record->end = module->end;
    record->recorded_at = target->root.start_date;
    /* This only lets the program's file be tried, which must still prove to be the module's. */
    record->is_main_program = true;
    size_t size = 0;
    uint64_t id = module_note(module, ELF_NOTE_GNU, NT_GNU_BUILD_ID, &size);
    size = LESSER(size, sizeof record->build_id);
    if (id != 0 && target_read(target, id, record->build_id, size))
        record->build_id_size = (uint8_t)size;
}

struct list list_loaded_modules(struct target *target, struct arena *arena)
{
    struct list modules = { 0 };
    struct target_mappings all = target->mappings(target);
    for (size_t i = 0, covered = 0; i < all.count; i++) {
        Elf64_Phdr segments[MOST_SEGMENTS];
        struct loaded_module found = { "", all.items[i]->start, .copy.target = target };
        /* A small library has its first page mapped once for each segment. */
        if (found.start < covered || !may_start_module(target, all.items[i]) ||
            !read_segments(&found, segments) ||
            !lay_out(&found, (struct target_mappings){ all.items + i, all.count - i }))
            continue;
        covered = found.end;
        describe(&found);
        struct loaded_module *module = ARENA_NEW(arena, struct loaded_module, 1);
        Elf64_Phdr *kept = ARENA_NEW(arena, Elf64_Phdr, found.segment_count);
        if (!module || !kept)
            break;
        found.segments = memcpy(kept, segments, found.segment_count * sizeof *kept);
        pfa_list_append(arena, &modules, memcpy(module, &found, sizeof found));
    }
    return modules;
}
