/* What the served processes held at one moment. Every answer is a function of it. */
#pragma once

#include "profalloc.h"
#include "profile/command/command.h"
#include "profile/support/collections.h"

struct reading {
    int process_id;
    uint64_t identity;    /* unlike the id, never that of another process */
    uint64_t forked_from; /* the identity of the process whose history it inherited, or 0 */
    const char *name;
    const struct profalloc_snapshot *snapshot; /* NULL if it could not be read */
    const char *problem;                       /* then, why */
};

struct readings {
    struct arena arena;
    struct reading *items; /* oldest process first */
    size_t count, readable_count;
    bool are_unrelated; /* so that a site needs its program's name */
};

/* The first snapshot, or NULL. */
static inline const struct profalloc_snapshot *first_snapshot(const struct readings *readings)
{
    for (size_t i = 0; i < readings->count; i++) {
        if (readings->items[i].snapshot)
            return readings->items[i].snapshot;
    }
    return NULL;
}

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
