/* Keeps one copy of each stack, frame and module of many snapshots, whatever their processes. Code
 * is the same if it is at the same offset of the same build. */
#pragma once

#include "profalloc.h"
#include "profile/command/command.h"
#include "profile/support/collections.h"

/* The arena's functions, for a command that stops without memory. */
#define NEW(arena, type, count) ((type *)checked(ARENA_NEW(arena, type, count)))

static inline void append_item(struct arena *arena, struct list *list, const void *item)
{
    checked(pfa_list_append(arena, list, (void *)item) ? list : NULL);
}

static inline void put_item(struct arena *arena, struct map *map, uint64_t key, const void *item)
{
    checked(pfa_map_put(arena, map, key, (void *)item) ? map : NULL);
}

/* The map's record for the key. A new one is zeroed, and also joins the list. */
static inline void *record_for(struct arena *arena, struct map *map, struct list *list,
                               uint64_t key, size_t size)
{
    void *record = pfa_map_get(map, key);
    if (!record) {
        record = NEW(arena, char, size);
        put_item(arena, map, key, record);
        append_item(arena, list, record);
    }
    return record;
}

/* One address space for all processes. A module stays where it was first seen, unless another is
 * there, so an address means the same in every scrape. Starts zeroed. */
struct address_space {
    struct arena arena;
    struct map by_key;
    struct list list;
    uint64_t moved_bytes;
};

/* The name of the module at the address, or NULL, and the address as its file has it. */
const char *find_place(const struct address_space *places, uint64_t address, uint64_t *offset);

/* Starts as { arena, places }. Without places, code stays where it is. Its copies point to nothing
 * outside those two. */
struct catalog {
    struct arena *arena;
    struct address_space *places;
    struct map stacks_by_key, frames_by_key, modules_by_key;
    struct list frames, modules;
    struct text_set texts;
    size_t pprof_size; /* the most that its frames, modules and texts take in a pprof profile */
};

uint64_t mix_key(uint64_t key, uint64_t more);
/* NULL has a key too. */
uint64_t text_key(const char *text);
uint64_t stack_key(const struct profalloc_stack *stack);

/* The first two give NULL for NULL. */
const char *catalog_text(struct catalog *catalog, const char *text);
const struct profalloc_stack *catalog_stack(struct catalog *catalog,
                                            const struct profalloc_stack *stack);
const struct profalloc_module *catalog_module(struct catalog *catalog,
                                              const struct profalloc_module *module);

/* Makes the catalog's frames and modules the snapshot's. */
void publish_catalog(const struct catalog *catalog, struct profalloc_snapshot *snapshot);
