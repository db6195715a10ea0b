/* What a core's notes say of its threads and its mapped files. */
#include "profile/command/target/core.h"
#include "profile/command/target/notes.h"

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
        file->is_readable = true;
        pfa_list_append(arena, &core->files, file);
        path = path_end + 1;
    }
}

static void find_random_bytes(struct core *core, const struct note *note)
{
    Elf64_auxv_t entry;
    for (size_t at = 0; at + sizeof entry <= note->description_size; at += sizeof entry) {
        memcpy(&entry, note->description + at, sizeof entry);
        if (entry.a_type == AT_RANDOM)
            core->random_bytes = entry.a_un.a_val;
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
            find_random_bytes(core, &note);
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

/* gcore gives no segment to a file's mapping that it leaves out. */
void list_core_mappings(struct core *core)
{
    struct arena *arena = &core->outside.target.arena;
    struct map files = { 0 };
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
            mapping->end =
                segment->p_vaddr + LESSER(segment->p_memsz, UINT64_MAX - segment->p_vaddr);
            /* The kernel leaves these bytes at the top of the first stack. */
            bool is_stack = core->random_bytes - mapping->start < mapping->end - mapping->start;
            mapping->path = is_stack ? "[stack]" : "";
        }
        mapping->is_readable = segment->p_flags & PF_R;
        mapping->is_writable = segment->p_flags & PF_W;
        mapping->is_executable = segment->p_flags & PF_X;
    }
    pfa_sort(arena, core->mappings.items, core->mappings.count, starts_lower, NULL);
}
