/* Finds the root through the notes of the modules in a target's memory. It opens no file, since
 * they may have been replaced or be on another machine. */
#include "profile/command/attach/loaded_modules.h"
#include "profile/command/attach/outside_target.h"
#include "profile/inspect/target/layout.h"

#include <errno.h>

struct search {
    bool has_root, is_unstarted, is_damaged;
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
    struct list modules = list_loaded_modules(target, &target->arena);
    struct search search = { 0 };
    for (size_t i = 0; i < modules.count; i++) {
        int32_t distance;
        size_t size = 0;
        uint64_t note = module_note(modules.items[i], ROOT_NOTE_NAME, ROOT_NOTE_TYPE, &size);
        if (size >= sizeof distance && target_read(target, note, &distance, sizeof distance) &&
            consider_root(target, note + (uint64_t)distance, &search))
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
    if (target->kind == TARGET_CORE && modules.count == 0)
        return fail_with(
            problem, EIO,
            "the core leaves out the headers of its program and libraries; take one "
            "with bits 0 and 4 set in /proc/PID/coredump_filter, as they are by default");
    return fail_with(
        problem, ENOENT,
        "it does not run on profalloc, or on its first release, which cannot be asked; "
        "restart it with LD_PRELOAD=libprofalloc.so, or link it with -lprofalloc");
}
