/* Adds to the lock-free tables, and grows them. */
#include "profile/record/unwind/tables.h"

#include "alloc/base/metadata.h"
#include "alloc/base/os.h"

_Static_assert(CACHE_LINE > HASH_SHIFT_MASK, "the shift fits below the slots' address");

/* 256 slots: one small page. */
enum { FIRST_SHIFT = 64 - 8 };
/* A table starts to grow at half full, and has grown by nine sixteenths. */
enum { SLOTS_COPIED_AT_A_TIME = 16 };

static struct hash_slot *slots_of(uintptr_t word)
{
    return (struct hash_slot *)(word & ~(uintptr_t)HASH_SHIFT_MASK);
}

static size_t capacity_of(uintptr_t word)
{
    return word ? (UINT64_MAX >> (word & HASH_SHIFT_MASK)) + 1 : 0;
}

/* Returns whether the key is new. */
static bool place(uintptr_t word, uint64_t key, void *record)
{
    struct hash_slot *slots = slots_of(word);
    size_t i = hash_word(key) >> (word & HASH_SHIFT_MASK);
    while (LOAD(slots[i].key) != 0 && LOAD(slots[i].key) != key)
        i = (i + 1) & (capacity_of(word) - 1);
    bool is_new = LOAD(slots[i].key) == 0;
    /* Both pair with the loads of hash_table_get. */
    STORE_RELEASE(slots[i].record, record);
    STORE_RELEASE(slots[i].key, key);
    return is_new;
}

/* Outgrown slots stay mapped for late readers, to whom they now look empty. */
static void retire(uintptr_t word)
{
    size_t page = pfa_os_page_size();
    uintptr_t start = align_up((uintptr_t)slots_of(word), page);
    uintptr_t end = align_down((uintptr_t)(slots_of(word) + capacity_of(word)), page);
    if (start < end)
        pfa_os_purge((void *)start, end - start);
}

static void copy_some_slots(struct hash_table *table, uintptr_t old)
{
    size_t end = LESSER(table->copied + SLOTS_COPIED_AT_A_TIME, capacity_of(old));
    for (; table->copied < end; table->copied++) {
        struct hash_slot *slot = &slots_of(old)[table->copied];
        if (LOAD(slot->key) != 0)
            place(table->next_slots_and_shift, LOAD(slot->key), LOAD(slot->record));
    }
    if (end < capacity_of(old))
        return;
    /* Pairs with hash_table_get. */
    STORE_RELEASE(table->slots_and_shift, table->next_slots_and_shift);
    table->next_slots_and_shift = table->copied = 0;
    if (old)
        retire(old);
}

bool pfa_hash_table_reserve(struct hash_table *table)
{
    uintptr_t old = LOAD(table->slots_and_shift);
    if (table->count < capacity_of(old) / 2)
        return true;
    if (!table->next_slots_and_shift) {
        uintptr_t shift = old ? (old & HASH_SHIFT_MASK) - 1 : FIRST_SHIFT;
        void *slots =
            pfa_metadata_allocate(capacity_of(shift) * sizeof(struct hash_slot), CACHE_LINE);
        if (!slots)
            return false;
        table->next_slots_and_shift = (uintptr_t)slots | shift;
    }
    copy_some_slots(table, old);
    return true;
}

void pfa_hash_table_put(struct hash_table *table, uint64_t key, void *record)
{
    table->count += place(LOAD(table->slots_and_shift), key, record);
    if (table->next_slots_and_shift)
        place(table->next_slots_and_shift, key, record);
}

void *pfa_id_table_get(const struct id_table *table, uint32_t id)
{
    /* Both loads pair with the stores below. */
    void *_Atomic *page = id < ID_CAPACITY ? LOAD_ACQUIRE(table->pages[id / ID_PAGE_SIZE]) : NULL;
    return page ? LOAD_ACQUIRE(page[id % ID_PAGE_SIZE]) : NULL;
}

bool pfa_id_table_reserve(struct id_table *table, uint32_t id)
{
    if (id >= ID_CAPACITY)
        return false;
    if (LOAD(table->pages[id / ID_PAGE_SIZE]))
        return true;
    void *page = pfa_metadata_allocate(ID_PAGE_SIZE * sizeof(void *), sizeof(void *));
    STORE_RELEASE(table->pages[id / ID_PAGE_SIZE], (void *_Atomic *)page);
    return page != NULL;
}

void pfa_id_table_put(struct id_table *table, uint32_t id, void *record)
{
    STORE_RELEASE(LOAD(table->pages[id / ID_PAGE_SIZE])[id % ID_PAGE_SIZE], record);
}
