/* Keeps one copy of each distinct text, in an arena. */
#pragma once

#include "profile/support/collections.h"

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
