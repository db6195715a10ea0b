/* Reads glibc's struct pthread, its table of thread-local blocks and the loader's list. */
#include "profile/command/scan/process/descriptor.h"

#include <link.h>

enum {
    SEARCHED_FOR_LANDMARK = 1536,
    SEARCHED_FOR_STACK = 640,
    /* The bits of `cancelhandling` lie this far before a thread's first keys. */
    STATE_BEFORE_KEYS = 8,
    STATE_EXITING = 0x10,
    STATE_TERMINATED = 0x20,
    MOST_ENTRIES = 4096, /* that are followed in a list of the target's, which may be damaged */
};

struct descriptor descriptor_at(struct target *target, uint64_t landmark)
{
    struct descriptor descriptor = { .landmark = landmark };
    uint64_t words[SEARCHED_FOR_STACK / sizeof(uint64_t)];
    uint32_t state;
    if (!target_read(target, landmark, words, sizeof words) ||
        !target_read(target, landmark - FIRST_KEYS_SIZE - STATE_BEFORE_KEYS, &state, sizeof state))
        return descriptor;
    descriptor.has_ended = state & (STATE_EXITING | STATE_TERMINATED);
    descriptor.is_released = state & STATE_TERMINATED;
    /* The start, size and guard size of a block that has the descriptor in it. */
    for (size_t i = KEY_TABLE_SIZE / sizeof *words; i + 2 < COUNT_OF(words); i++) {
        uint64_t start = words[i], size = words[i + 1], guard = words[i + 2];
        if (start >= SMALLEST_PAGE && start < landmark && size <= UINT32_MAX &&
            landmark - start < size && guard < landmark - start && guard % SMALLEST_PAGE == 0) {
            descriptor.stack = (struct address_range){ start + guard, start + size };
            descriptor.has_guard = guard != 0;
            break;
        }
    }
    return descriptor;
}

struct descriptor descriptor_of(struct target *target, const struct still_thread *thread)
{
    uint64_t words[SEARCHED_FOR_LANDMARK / sizeof(uint64_t)];
    uint64_t start = thread->thread_pointer + (uint64_t)DESCRIPTOR_OFFSET;
    bool is_readable = target_read(target, start, words, sizeof words);
    for (size_t i = 0; is_readable && i < COUNT_OF(words); i++) {
        if (is_landmark(start + i * sizeof *words, words[i]))
            return descriptor_at(target, start + i * sizeof *words);
    }
    return (struct descriptor){ 0 };
}

struct list modules_with_thread_locals(struct target *target, const struct list *modules)
{
    struct list chosen = { 0 };
    struct link_map link = { .l_next = (struct link_map *)first_loader_link(modules) };
    bool is_static = !link.l_next;
    for (size_t links = 0; links < (is_static ? 1 : MOST_ENTRIES); links++) {
        if (!is_static && !TARGET_COPY(target, link.l_next, &link))
            break;
        for (size_t i = 0; i < modules->count; i++) {
            struct loaded_module *module = modules->items[i];
            uint64_t dynamic = (uintptr_t)link.l_ld;
            if (module->tls_size != 0 &&
                (is_static || (dynamic >= module->start && dynamic < module->end)))
                pfa_list_append(&target->arena, &chosen, module);
        }
    }
    return chosen;
}

size_t find_thread_local_blocks(struct target *target, const struct still_thread *thread,
                                uint64_t *blocks, size_t count)
{
    /* An entry is two words. The one before the first has the length, and module 1 is the second.
     */
    enum { ENTRY_SIZE = 2 * sizeof(uint64_t) };
    uint64_t table, length;
    if (!target_read(target, thread->thread_pointer + BLOCK_TABLE_OFFSET, &table, sizeof table) ||
        !target_read(target, table - ENTRY_SIZE, &length, sizeof length))
        return 0;
    size_t found = 0;
    while (found < LESSER(count, length) &&
           target_read(target, table + (found + 1) * ENTRY_SIZE, &blocks[found], sizeof *blocks))
        found++;
    return found;
}
