/* A list, a map, a set of texts and a sort that live in an arena, because libc's would call malloc.
 * Each starts zeroed. A failure sets the arena's has_failed. */
#pragma once

#include "profile/support/arena.h"

struct list {
    void **items;
    size_t count, capacity;
};

bool pfa_list_append(struct arena *arena, struct list *list, void *item);

/* Makes the list an array and its count in a public struct. */
#define PUBLISH_LIST(owner, field, count_field, list) \
    ((owner)->field = (const void *)(list).items, (owner)->count_field = (list).count)

/* Stable. Sorts an array of pointers; `is_before` receives two of the pointers themselves. */
bool pfa_sort(struct arena *arena, void *pointers, size_t count,
              bool (*is_before)(const void *a, const void *b, const void *context),
              const void *context);

/* From any 64-bit key to a pointer that is not NULL. */
struct map {
    struct map_slot *slots;
    size_t count;
    unsigned capacity_bits;
};

void *pfa_map_get(const struct map *map, uint64_t key);
bool pfa_map_put(struct arena *arena, struct map *map, uint64_t key, void *value);

/* ---- text_set.c ----
 * Keeps one copy of each distinct text, in an arena. */

struct text_entry {
    size_t index; /* in the set's entries */
    size_t length;
    const void *value; /* for the set's user; NULL at first */
    char text[];
};

/* Starts zeroed. */
struct text_set {
    struct map by_hash;
    struct list entries; /* in the order added */
};

/* Finds or adds the entry. Returns NULL for want of memory. */
struct text_entry *pfa_text_set_add(struct arena *arena, struct text_set *set, const char *text,
                                    size_t length);
