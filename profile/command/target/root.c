/* Finds the root through the notes of the modules in a target's memory. It opens no file, since
 * they may have been replaced or be on another machine. */
#include "profile/command/target/first_layout.h"
#include "profile/command/target/notes.h"
#include "profile/command/target/outside.h"
#include "profile/inspect/target/layout.h"
#include "profile/support/scan.h"

#include <errno.h>

enum { MOST_PROGRAM_HEADERS = 64, MOST_NOTE_BYTES = 4096 };

/* Returns the root's address, or 0. */
static uint64_t root_in_notes(struct target *target, uint64_t address, const Elf64_Phdr *header)
{
    char bytes[MOST_NOTE_BYTES];
    /* What lies past the first page of a module is not in a core. */
    size_t size = LESSER(header->p_filesz, sizeof bytes);
    if (!target_read(target, address, bytes, size))
        size = LESSER(size, SMALLEST_PAGE - address % SMALLEST_PAGE);
    if (!target_read(target, address, bytes, size))
        return 0;
    struct notes notes = { bytes, size, .alignment = header->p_align == 8 ? 8 : 4 };
    int32_t distance;
    for (struct note note; take_note(&notes, &note);) {
        if (is_note(&note, ROOT_NOTE_NAME, ROOT_NOTE_TYPE) &&
            note.description_size >= sizeof distance) {
            memcpy(&distance, note.description, sizeof distance);
            return address + (uint64_t)(note.description - bytes + distance);
        }
    }
    return 0;
}

static uint64_t root_in_module(struct target *target, uint64_t start, bool *has_seen_module)
{
    Elf64_Ehdr file;
    Elf64_Phdr headers[MOST_PROGRAM_HEADERS];
    if (!target_read(target, start, &file, sizeof file) || !is_own_kind_of_elf(&file) ||
        file.e_phnum > COUNT_OF(headers) ||
        !target_read(target, start + file.e_phoff, headers, file.e_phnum * sizeof *headers))
        return 0;
    *has_seen_module = true;
    const Elf64_Phdr *first = headers, *end = headers + file.e_phnum;
    while (first < end && first->p_type != PT_LOAD)
        first++;
    uint64_t root = 0;
    for (const Elf64_Phdr *header = headers; first < end && header < end && root == 0; header++) {
        if (header->p_type == PT_NOTE)
            root = root_in_notes(target, start - first->p_vaddr + first->p_offset + header->p_vaddr,
                                 header);
    }
    return root;
}

struct search {
    bool has_seen_module, has_root, is_unstarted, is_damaged;
    struct root stranger; /* of another version; 0 if there is none */
};

/* Leaves out the facts that came after this release. */
static bool read_description(struct target *target, const struct root *root,
                             struct description *description)
{
    *description = root->version == 1 ? first_description : (struct description){ 0 };
    uint64_t address = (uintptr_t)root->description;
    size_t head = offsetof(struct description, facts);
    if (root->version != 1 &&
        (!target_read(target, address, description, head) ||
         !target_read(target, address + head, description->facts,
                      LESSER(description->fact_count, FACT_COUNT) * sizeof(struct fact))))
        return false;
    return pfa_description_is_sound(description);
}

/* A program may have the library twice, linked and preloaded, and then only one copy has slabs.
 * Returns whether this is that one. */
static bool consider_root(struct target *target, uint64_t address, struct search *search)
{
    struct root root = { 0 };
    if (!target_read(target, address, &root, offsetof(struct root, start_date)) ||
        root.version == 0)
        return false;
    if (root.version > RECORDS_VERSION ||
        (root.process_id != 0 && root.layout != (root.version == 1 ? FIRST_LAYOUT : 0))) {
        search->stranger = root;
        return false;
    }
    size_t size = root.version == 1 ? offsetof(struct root, description) : sizeof root;
    if (!target_read(target, address, &root, size) || root.process_id == 0) {
        search->is_unstarted = true;
        return false;
    }
    struct description description;
    if (!read_description(target, &root, &description)) {
        search->is_damaged = true;
        return false;
    }
    if (search->has_root && root.other_malloc && !target->root.other_malloc)
        return false;
    target->root = root;
    target->description = description;
    search->has_root = true;
    uint64_t pages;
    return !root.other_malloc &&
           pfa_read_field(target, (uintptr_t)root.slabs, FACT_POOL_ALL, &pages) && pages != 0;
}

bool find_root(struct target *target, struct problem *problem)
{
    struct target_mappings mappings = target->mappings(target);
    struct search search = { 0 };
    for (size_t i = 0; i < mappings.count; i++) {
        const struct target_mapping *mapping = mappings.items[i];
        /* Reading a device's memory can have effects. */
        if (mapping->file_offset != 0 || !mapping->is_readable || mapping->is_shared ||
            mapping->path[0] != '/' ||
            (starts_with(mapping->path, "/dev/") && !starts_with(mapping->path, "/dev/shm/")))
            continue;
        uint64_t address = root_in_module(target, mapping->start, &search.has_seen_module);
        if (address != 0 && consider_root(target, address, &search))
            return true;
    }
    if (search.stranger.version != 0)
        return fail_with(problem, EPROTO,
                         "its records are of version %u, in a form that this command does not "
                         "know; use the profalloc command that came with its library",
                         search.stranger.version);
    if (search.is_damaged)
        return fail_with(problem, EIO, "the description of its records is damaged");
    if (search.has_root)
        return true;
    if (target->arena.has_failed)
        return fail_with(problem, ENOMEM, "out of memory");
    if (search.is_unstarted)
        return fail_with(problem, ENOENT,
                         "profalloc has not started in it; ask again once it runs");
    if (target->kind == TARGET_CORE && !search.has_seen_module)
        return fail_with(
            problem, EIO,
            "the core leaves out the headers of its program and libraries; take one "
            "with bits 0 and 4 set in /proc/PID/coredump_filter, as they are by default");
    return fail_with(
        problem, ENOENT,
        "it does not run on profalloc, or on its first release, which cannot be asked; "
        "restart it with LD_PRELOAD=libprofalloc.so, or link it with -lprofalloc");
}
