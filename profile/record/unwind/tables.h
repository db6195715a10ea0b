/* Two tables of permanent records, which any thread reads without a lock while one thread at a
 * time adds to them. Each starts zeroed. */
#pragma once

#include "alloc/base/base.h"

/* From a key that is not 0 to a record. */
struct hash_table {
    /* The slots, whose low bits hold the shift that turns a hash into a slot number. */
    _Atomic uintptr_t slots_and_shift;
    size_t count;
    /* While it grows: the slots that will take over, and how many of the present ones they have. */
    uintptr_t next_slots_and_shift;
    size_t copied;
};

struct hash_slot {
    _Atomic uint64_t key;
    void *_Atomic record;
};

enum { HASH_SHIFT_MASK = 63 };

/* What to search for a while, or 0. These loads pair with the stores in tables.c. */
FAST_PATH uintptr_t hash_table_slots(const struct hash_table *table)
{
    return LOAD_ACQUIRE(table->slots_and_shift);
}

FAST_PATH void *hash_slots_get(uintptr_t slots_and_shift, uint64_t key)
{
    struct hash_slot *slots = (struct hash_slot *)(slots_and_shift & ~(uintptr_t)HASH_SHIFT_MASK);
    unsigned shift = slots_and_shift & HASH_SHIFT_MASK;
    for (size_t i = hash_word(key) >> shift;; i = (i + 1) & (UINT64_MAX >> shift)) {
        uint64_t found = LOAD_ACQUIRE(slots[i].key);
        if (LIKELY(found == key))
            return LOAD_ACQUIRE(slots[i].record);
        if (found == 0)
            return NULL;
    }
}

/* A reader that overlaps the table's growth may miss a record: look again under the lock. */
FAST_PATH void *hash_table_get(const struct hash_table *table, uint64_t key)
{
    uintptr_t slots = hash_table_slots(table);
    return LIKELY(slots) ? hash_slots_get(slots, key) : NULL;
}

/* Makes room for one more key, after which a put cannot fail. */
bool pfa_hash_table_reserve(struct hash_table *table);
/* Adds or replaces. */
void pfa_hash_table_put(struct hash_table *table, uint64_t key, void *record);

enum { ID_PAGE_SIZE = 4096, ID_CAPACITY = 1 << 20 };

/* From a small id to a record. */
struct id_table {
    void *_Atomic *_Atomic pages[ID_CAPACITY / ID_PAGE_SIZE];
};

void *pfa_id_table_get(const struct id_table *table, uint32_t id);
/* Makes room for the id, after which a put cannot fail. */
bool pfa_id_table_reserve(struct id_table *table, uint32_t id);
void pfa_id_table_put(struct id_table *table, uint32_t id, void *record);
