/* What a core's notes say of its threads and its mapped files. */
#include "profile/command/attach/core.h"
#include "profile/command/attach/loaded_modules.h"
#include "profile/command/attach/notes.h"
#include "profile/inspect/symbols/paths.h"
#include "profile/support/parse.h"

#include <limits.h>
#include <link.h>
#include <sys/procfs.h>

static void add_thread(struct core *core, const struct note *note)
{
    struct target *target = &core->outside.target;
    struct core_thread *thread = ARENA_NEW(&target->arena, struct core_thread, 1);
    struct elf_prstatus *status = ARENA_NEW(&target->arena, struct elf_prstatus, 1);
    if (!thread || !status || !pfa_list_append(&target->arena, &core->threads, thread))
        return;
    memcpy(status, note->description, sizeof *status);
    *thread = (struct core_thread){ .system_id = status->pr_pid,
                                    .registers = status->pr_reg,
                                    .registers_size = sizeof status->pr_reg };
    target->core_threads = (const struct core_thread *const *)core->threads.items;
    target->core_thread_count = core->threads.count;
}

/* A count and the size of a page; a start, an end and a page number for each; and then the paths.
 */
static void add_files(struct core *core, const struct note *note)
{
    struct arena *arena = &core->outside.target.arena;
    uint64_t head[2], entry[3];
    if (note->description_size < sizeof head)
        return;
    memcpy(head, note->description, sizeof head);
    if (head[0] > (note->description_size - sizeof head) / sizeof entry)
        return;
    const char *entries = note->description + sizeof head, *path = entries + head[0] * sizeof entry;
    const char *end = note->description + note->description_size, *path_end;
    for (size_t i = 0; i < head[0] && (path_end = memchr(path, '\0', (size_t)(end - path))); i++) {
        struct target_mapping *file = ARENA_NEW(arena, struct target_mapping, 1);
        if (!file || !pfa_mapping_set_path(arena, file, path))
            return;
        memcpy(entry, entries + i * sizeof entry, sizeof entry);
        file->start = entry[0];
        file->end = entry[1];
        file->file_offset = entry[2] * head[1];
        /* For a mapping without a segment, as gcore leaves shared ones out with their rights. The
         * system's files are only read. */
        file->is_readable = true;
        file->is_writable =
            !starts_with(file->path, "/usr/") && !starts_with(file->path, "/var/cache/");
        pfa_list_append(arena, &core->files, file);
        path = path_end + 1;
    }
}

static void find_landmarks(struct core *core, const struct note *note)
{
    Elf64_auxv_t entry;
    for (size_t at = 0; at + sizeof entry <= note->description_size; at += sizeof entry) {
        memcpy(&entry, note->description + at, sizeof entry);
        if (entry.a_type == AT_RANDOM)
            core->random_bytes = entry.a_un.a_val;
        if (entry.a_type == AT_SYSINFO_EHDR)
            core->vdso = entry.a_un.a_val;
    }
}

/* The notes of a thread follow its NT_PRSTATUS. */
static void add_to_thread(struct core_thread *thread, const struct note *note)
{
    if (is_note(note, "LINUX", NT_ARM_TLS)) {
        thread->thread_pointer = note->description;
        thread->thread_pointer_size = note->description_size;
    } else if (is_note(note, "LINUX", NT_X86_XSTATE) || is_note(note, "LINUX", NT_ARM_SVE)) {
        thread->vector_registers = note->description;
        thread->vector_registers_size = note->description_size;
    } else if (is_note(note, "CORE", NT_FPREGSET)) {
        thread->float_registers = note->description;
        thread->float_registers_size = note->description_size;
    }
}

void read_core_notes(struct core *core, const char *bytes, size_t size)
{
    struct notes notes = { bytes, size, .alignment = 4 };
    for (struct note note; take_note(&notes, &note);) {
        struct elf_prpsinfo process;
        if (is_note(&note, "CORE", NT_PRPSINFO) && note.description_size >= sizeof process) {
            memcpy(&process, note.description, sizeof process);
            core->outside.target.process_id = process.pr_pid;
        } else if (is_note(&note, "CORE", NT_PRSTATUS) &&
                   note.description_size >= sizeof(struct elf_prstatus)) {
            add_thread(core, &note);
        } else if (is_note(&note, "CORE", NT_FILE)) {
            add_files(core, &note);
        } else if (is_note(&note, "CORE", NT_AUXV)) {
            find_landmarks(core, &note);
        } else if (core->threads.count != 0) {
            add_to_thread(core->threads.items[core->threads.count - 1], &note);
        }
    }
}

static bool starts_lower(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct target_mapping *)a)->start < ((const struct target_mapping *)b)->start;
}

/* Where the list of files contradicts the segments, they are believed. */
static void drop_overlaps(struct list *mappings, const struct map *with_segment)
{
    struct target_mapping **items = (struct target_mapping **)mappings->items;
    size_t kept = 0;
    for (size_t i = 0; i < mappings->count; i++) {
        struct target_mapping *mapping = items[i], *last = kept != 0 ? items[kept - 1] : NULL;
        bool overlaps = last && mapping->start < last->end;
        if (mapping->end <= mapping->start ||
            (overlaps && !pfa_map_get(with_segment, (uintptr_t)mapping) &&
             pfa_map_get(with_segment, (uintptr_t)last)))
            continue;
        if (overlaps && (last->end = mapping->start) == last->start)
            kept--;
        items[kept++] = mapping;
    }
    mappings->count = kept;
}

/* gcore gives no segment to a file's mapping that it leaves out. */
void list_core_mappings(struct core *core)
{
    struct arena *arena = &core->outside.target.arena;
    struct map files = { 0 }, with_segment = { 0 };
    core->mappings = core->files;
    for (size_t i = 0; i < core->files.count; i++)
        pfa_map_put(arena, &files, ((struct target_mapping *)core->files.items[i])->start,
                    core->files.items[i]);
    for (size_t i = 0; i < core->segments.count; i++) {
        const Elf64_Phdr *segment = core->segments.items[i];
        struct target_mapping *mapping = pfa_map_get(&files, segment->p_vaddr);
        if (!mapping) {
            mapping = ARENA_NEW(arena, struct target_mapping, 1);
            if (!mapping || !pfa_list_append(arena, &core->mappings, mapping))
                return;
            mapping->start = segment->p_vaddr;
            /* The kernel leaves these bytes at the top of the first stack. */
            bool is_stack = core->random_bytes - mapping->start < segment->p_memsz;
            mapping->path = is_stack ? "[stack]" : mapping->start == core->vdso ? "[vdso]" : "";
        }
        mapping->end = segment->p_vaddr + LESSER(segment->p_memsz, UINT64_MAX - segment->p_vaddr);
        pfa_map_put(arena, &with_segment, (uintptr_t)mapping, mapping);
        mapping->is_readable = segment->p_flags & PF_R;
        mapping->is_writable = segment->p_flags & PF_W;
        mapping->is_executable = segment->p_flags & PF_X;
    }
    pfa_sort(arena, core->mappings.items, core->mappings.count, starts_lower, NULL);
    drop_overlaps(&core->mappings, &with_segment);
}

static void name_mappings(struct core *core, const struct loaded_module *module, const char *path,
                          size_t *next)
{
    for (; *next < core->mappings.count; ++*next) {
        struct target_mapping *mapping = core->mappings.items[*next];
        if (mapping->start >= module->end)
            return;
        for (size_t i = 0; i < module->segment_count; i++) {
            const Elf64_Phdr *segment = &module->segments[i];
            uint64_t start = module->bias + segment->p_vaddr;
            if (segment->p_type == PT_LOAD && mapping->end > start &&
                mapping->start < start + segment->p_filesz) {
                mapping->path = path;
                mapping->file_offset = segment->p_offset + mapping->start - start;
            }
        }
    }
}

void name_unlisted_files(struct core *core)
{
    enum { MOST_LINKS = 1 << 16, PROGRAM_ID = 1 };
    struct target *target = &core->outside.target;
    struct list modules = list_loaded_modules(target, &target->arena);
    struct map names = { 0 }; /* by the address of a module's dynamic section */
    struct link_map link = { .l_next = (struct link_map *)first_loader_link(&modules) };
    for (size_t i = 0; i < MOST_LINKS && TARGET_COPY(target, link.l_next, &link); i++) {
        if (link.l_name)
            pfa_map_put(&target->arena, &names, (uintptr_t)link.l_ld, link.l_name);
    }
    /* The loader has no name for the program, but the library records it first. */
    const struct module_copy *program = pfa_copy_module(&target->arena, target, PROGRAM_ID);
    for (size_t i = 0, next = 0; i < modules.count; i++) {
        const struct loaded_module *module = modules.items[i];
        const Elf64_Phdr *dynamic = module_segment(module, PT_DYNAMIC);
        void *name = dynamic ? pfa_map_get(&names, module->bias + dynamic->p_vaddr) : NULL;
        const char *path = program && program->record.bias == module->bias
                               ? program->record.path
                               : pfa_target_text(target, &target->arena, (uintptr_t)name, PATH_MAX);
        if (path && strchr(path, '/') && *path != '/')
            path = JOINED(&target->arena, "/proc/self/cwd/", path);
        if (path && *path == '/')
            name_mappings(core, module, path, &next);
    }
}
