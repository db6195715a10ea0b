/* A growing array, a merge sort and an open-addressed hash table. */
#include "profile/support/collections.h"

#include <string.h>

enum { FIRST_CAPACITY_BITS = 4 };

struct map_slot {
    uint64_t key;
    void *value;
};

bool pfa_list_append(struct arena *arena, struct list *list, void *item)
{
    if (list->count == list->capacity) {
        size_t capacity = GREATER(2 * list->capacity, (size_t)1 << FIRST_CAPACITY_BITS);
        void **items = ARENA_NEW(arena, void *, capacity);
        if (!items)
            return false;
        if (list->count != 0)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = item;
    return true;
}

bool pfa_sort(struct arena *arena, void *pointers, size_t count,
              bool (*is_before)(const void *a, const void *b, const void *context),
              const void *context)
{
    if (count < 2)
        return true;
    void **from = pointers, **to = ARENA_NEW(arena, void *, count);
    if (!to)
        return false;
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t start = 0; start < count; start += 2 * width) {
            size_t middle = LESSER(start + width, count), end = LESSER(middle + width, count);
            for (size_t left = start, right = middle, out = start; out < end; out++) {
                bool takes_right =
                    right < end && (left == middle || is_before(from[right], from[left], context));
                to[out] = from[takes_right ? right++ : left++];
            }
        }
        void **merged = to;
        to = from;
        from = merged;
    }
    memmove(pointers, from, count * sizeof *from);
    return true;
}

static struct map_slot *find_slot(const struct map *map, uint64_t key)
{
    size_t last = ((size_t)1 << map->capacity_bits) - 1;
    size_t index = hash_word(key ^ key >> 32) >> (64 - map->capacity_bits);
    while (map->slots[index].value && map->slots[index].key != key)
        index = (index + 1) & last;
    return &map->slots[index];
}

void *pfa_map_get(const struct map *map, uint64_t key)
{
    return map->slots ? find_slot(map, key)->value : NULL;
}

static bool grow(struct arena *arena, struct map *map)
{
    struct map grown = { .count = map->count };
    grown.capacity_bits = GREATER(map->capacity_bits + 1, FIRST_CAPACITY_BITS);
    grown.slots = ARENA_NEW(arena, struct map_slot, (size_t)1 << grown.capacity_bits);
    if (!grown.slots)
        return false;
    for (size_t i = 0; map->slots && i < (size_t)1 << map->capacity_bits; i++) {
        if (map->slots[i].value)
            *find_slot(&grown, map->slots[i].key) = map->slots[i];
    }
    *map = grown;
    return true;
}

bool pfa_map_put(struct arena *arena, struct map *map, uint64_t key, void *value)
{
    if (map->count >= ((size_t)1 << map->capacity_bits) / 2 && !grow(arena, map))
        return false;
    struct map_slot *slot = find_slot(map, key);
    map->count += slot->value == NULL;
    *slot = (struct map_slot){ key, value };
    return true;
}
