/* A set of texts, on top of the map. */
#include "profile/support/collections.h"

#include <string.h>

static uint64_t hash_text(const char *text, size_t length)
{
    uint64_t hash = length;
    for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, text + at, LESSER(sizeof word, length - at));
        hash = hash_word(hash ^ hash >> 32 ^ word);
    }
    return hash;
}

struct text_entry *pfa_text_set_add(struct arena *arena, struct text_set *set, const char *text,
                                    size_t length)
{
    uint64_t key = hash_text(text, length);
    struct text_entry *entry;
    /* Texts with equal hashes take consecutive keys. */
    for (; (entry = pfa_map_get(&set->by_hash, key)); key++) {
        if (entry->length == length && memcmp(entry->text, text, length) == 0)
            return entry;
    }
    entry = pfa_arena_allocate(arena, 1, sizeof *entry + length + 1);
    if (!entry)
        return NULL;
    entry->index = set->entries.count;
    entry->length = length;
    memcpy(entry->text, text, length);
    bool is_added = pfa_list_append(arena, &set->entries, entry) &&
                    pfa_map_put(arena, &set->by_hash, key, entry);
    return is_added ? entry : NULL;
}
