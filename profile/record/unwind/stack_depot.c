/* Keeps one record of each distinct stack. */
#include "profile/record/unwind/stack_depot.h"

#include "profile/record/unwind/store.h"
#include "profile/record/unwind/tables.h"

#include <string.h>

_Static_assert((int)STACK_ID_LIMIT == (int)ID_CAPACITY, "the table of ids enforces the cap");

struct lock pfa_stack_depot_lock;
RANK_LOCK(pfa_stack_depot_lock, RANK_STACK_DEPOT);

/* The root of every record. Written under the lock. */
static struct {
    struct hash_table by_hash;
    struct id_table by_id;
    struct store records;
} depot;

static const struct stack_record lost_stack = { .id = LOST_STACK_ID };

struct wanted_stack {
    const uint64_t *frames;
    unsigned depth;
    bool is_truncated;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = hash_word(hash ^ word);
    return hash << 32 | hash >> 32;
}

static uint64_t hash_stack(const struct wanted_stack *stack)
{
    /* Two chains, so that the multiplications overlap. */
    uint64_t even = stack->depth, odd = stack->is_truncated;
    for (unsigned i = 0; i + 1 < stack->depth; i += 2) {
        even = mix(even, stack->frames[i]);
        odd = mix(odd, stack->frames[i + 1]);
    }
    if (stack->depth % 2)
        even = mix(even, stack->frames[stack->depth - 1]);
    return mix(hash_word(even), odd);
}

/* Keys are odd, and so never 0. Stacks with one hash take successive keys. On a miss, `key` is left
 * at the first free one. */
static struct stack_record *find(const struct wanted_stack *stack, uint64_t *key)
{
    for (;; *key += 2) {
        struct stack_record *record = hash_table_get(&depot.by_hash, *key);
        if (!record ||
            (record->depth == stack->depth && record->is_truncated == stack->is_truncated &&
             memcmp(record->frames, stack->frames, stack->depth * sizeof *stack->frames) == 0))
            return record;
    }
}

static uint32_t next_id(void)
{
    return LOST_STACK_ID + 1 + (uint32_t)depot.by_hash.count;
}

static struct stack_record *add(const struct wanted_stack *stack, uint64_t key)
{
    uint32_t id = next_id();
    if (!pfa_id_table_reserve(&depot.by_id, id) || !pfa_hash_table_reserve(&depot.by_hash))
        return NULL;
    size_t frames_size = stack->depth * sizeof *stack->frames;
    struct stack_record *record = pfa_store_allocate(&depot.records, sizeof *record + frames_size);
    if (!record)
        return NULL;
    record->id = id;
    record->depth = (uint16_t)stack->depth;
    record->is_truncated = stack->is_truncated;
    memcpy(record->frames, stack->frames, frames_size);
    pfa_id_table_put(&depot.by_id, id, record);
    pfa_hash_table_put(&depot.by_hash, key, record);
    return record;
}

struct stack_record *pfa_stack_intern(const uint64_t *frames, unsigned depth, bool is_truncated,
                                      bool *is_new)
{
    struct wanted_stack stack = { frames, depth, is_truncated };
    uint64_t key = hash_stack(&stack) | 1;
    struct stack_record *record = find(&stack, &key);
    *is_new = !record;
    if (record)
        return record;

    lock_acquire(&pfa_stack_depot_lock);
    record = find(&stack, &key);
    if (!record)
        record = add(&stack, key);
    lock_release(&pfa_stack_depot_lock);
    return record;
}

const struct stack_record *pfa_stack_by_id(uint32_t id)
{
    return id == LOST_STACK_ID ? &lost_stack : pfa_id_table_get(&depot.by_id, id);
}

uint32_t pfa_next_stack_id(void)
{
    lock_acquire(&pfa_stack_depot_lock);
    uint32_t id = next_id();
    lock_release(&pfa_stack_depot_lock);
    return id;
}
