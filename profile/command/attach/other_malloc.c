/* Tells a program that has an allocator of its own from one that only wraps the library's. */
#include "profile/inspect/snapshot/snapshot.h"

#include "profile/command/attach/loaded_modules.h"
#include "profile/command/attach/outside_target.h"
#include "profile/support/collections.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>

#define MOST_BYTES_SEARCHED (16 * MIB)

static bool has_global_with(const struct loaded_module *module, uint64_t value)
{
    char page[SMALLEST_PAGE];
    size_t searched = 0;
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        uint64_t start = module->bias + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        for (uint64_t at = align_down(start, sizeof page);
             at < start + segment->p_memsz && (searched += sizeof page) <= MOST_BYTES_SEARCHED;
             at += sizeof page) {
            if (target_read(module->copy.target, at, page, sizeof page) &&
                memmem(page, sizeof page, &value, sizeof value))
                return true;
        }
    }
    return false;
}

/* A wrapper keeps what dlsym gave it. So does a sanitizer, which never calls it. */
static bool only_wraps(struct target *target, const struct other_malloc *other,
                       const struct profalloc_snapshot *snapshot)
{
    if (snapshot->total->allocated.count == 0 && snapshot->memory->live == 0)
        return false;
    struct list modules = list_loaded_modules(target, &target->arena);
    for (size_t i = 0; i < modules.count && other->ours != 0; i++) {
        const struct loaded_module *module = modules.items[i];
        if (other->theirs >= module->start && other->theirs < module->end)
            return has_global_with(module, other->ours);
    }
    return false;
}

/* One for each distinct path, however often a process is read. */
static const char *lasting_copy(const char *path)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct arena arena;
    static struct text_set paths;
    pthread_mutex_lock(&lock);
    const struct text_entry *entry = pfa_text_set_add(&arena, &paths, path, strlen(path));
    pthread_mutex_unlock(&lock);
    return entry ? entry->text : "another module";
}

void note_other_malloc(struct target *target, const struct profalloc_snapshot *snapshot)
{
    struct other_malloc other = { 0 };
    if (!target->root.other_malloc || (TARGET_COPY(target, target->root.other_malloc, &other) &&
                                       only_wraps(target, &other, snapshot)))
        return;
    const char *path = pfa_target_text(target, &target->arena, (uintptr_t)other.path, PATH_MAX);
    mark_heap_unseen(snapshot, lasting_copy(path && *path ? path : "another module"));
}
