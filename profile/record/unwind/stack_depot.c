/* Keeps one record of each distinct stack. Each acquire here pairs with a release that follows the
 * clearing of a record's id, so a reader that meets reused memory also sees that the id changed. */
#include "profile/record/unwind/stack_depot.h"

static struct lock depot_lock;
struct pool pfa_stack_record_pool = { .record_size = sizeof(struct stack_record),
                                      .link_offset = offsetof(struct stack_record, aliases),
                                      .returns_memory = true };
static struct pool block_pool = { .record_size = sizeof(struct frame_block),
                                  .returns_memory = true };
RANK_LOCK(depot_lock, RANK_STACK_DEPOT);
RANK_LOCK(pfa_stack_record_pool.lock, RANK_POOL);
RANK_LOCK(block_pool.lock, RANK_POOL);

/* Written under the lock. */
static SPARSE_TABLE struct chain_table by_frames, by_id;
static uint32_t last_id = LOST_STACK_ID;
static _Atomic size_t history_bytes;

static struct stack_record lost_stack = { .id = LOST_STACK_ID };

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = hash_word(hash ^ word);
    return hash << 32 | hash >> 32;
}

static uint32_t hash_stack(const struct stack *stack)
{
    /* Two chains, so that the multiplications overlap. */
    uint64_t even = stack->depth, odd = stack->end;
    for (unsigned i = 0; i + 1 < stack->depth; i += 2) {
        even = mix(even, stack->frames[i]);
        odd = mix(odd, stack->frames[i + 1]);
    }
    if (stack->depth % 2)
        even = mix(even, stack->frames[stack->depth - 1]);
    return chain_hash(mix(hash_word(even), odd));
}

static bool has_frames(const struct stack_record *record, const struct stack *stack)
{
    if (LOAD_ACQUIRE(record->depth) != stack->depth || stack_end_of(record) != stack->end)
        return false;
    const uint64_t *next = stack->frames, *end = next + stack->depth;
    for (const struct frame_block *block = LOAD_ACQUIRE(record->blocks); block && next < end;
         block = LOAD_ACQUIRE(block->next)) {
        size_t count = LESSER((size_t)(end - next), FRAMES_PER_BLOCK);
        for (size_t i = 0; i < count; i++) {
            if (LOAD_ACQUIRE(block->frames[i]) != next[i])
                return false;
        }
        next += count;
    }
    return next == end;
}

static uint32_t find(const struct stack *stack, uint32_t hash)
{
    for (struct chain_link *link = chain_first(&by_frames, hash); link; link = chain_next(link)) {
        const struct stack_record *record = (struct stack_record *)link;
        uint32_t id = LOAD_ACQUIRE(record->id);
        if (id != 0 && has_frames(record, stack) && LOAD(record->id) == id)
            return id;
    }
    return 0;
}

struct stack_record *pfa_stack_by_id(uint32_t id)
{
    if (id <= LOST_STACK_ID)
        return id == LOST_STACK_ID ? &lost_stack : NULL;
    for (struct chain_link *link = chain_first(&by_id, id); link; link = chain_next(link)) {
        struct stack_record *record =
            (struct stack_record *)((char *)link - offsetof(struct stack_record, by_id));
        if (LOAD_ACQUIRE(record->id) == id)
            return record;
    }
    return NULL;
}

static void give_back(struct stack_record *record)
{
    for (struct frame_block *block = LOAD(record->blocks), *next; block; block = next) {
        next = LOAD(block->next);
        pfa_pool_give(&block_pool, block);
    }
    pfa_pool_give(&pfa_stack_record_pool, record);
}

static bool add_frames(struct stack_record *record, const struct stack *stack)
{
    struct frame_block *_Atomic *link = &record->blocks;
    for (size_t first = 0;; first += FRAMES_PER_BLOCK) {
        struct frame_block *block = first < stack->depth ? pfa_pool_take(&block_pool) : NULL;
        STORE_RELEASE(*link, block);
        if (!block)
            return first >= stack->depth;
        for (size_t i = 0, count = LESSER(stack->depth - first, FRAMES_PER_BLOCK); i < count; i++)
            STORE_RELEASE(block->frames[i], stack->frames[first + i]);
        link = &block->next;
    }
}

static uint32_t next_id(void)
{
    /* Once the ids have gone round, the early ones may be in use, in runs too long to step over. */
    enum { LEAP = 4099 };
    for (last_id++; last_id == 0 || pfa_stack_by_id(last_id);)
        last_id += LEAP;
    return last_id;
}

static uint32_t add(const struct stack *stack, uint32_t hash)
{
    if (!pfa_chains_prepare(&by_frames) || !pfa_chains_prepare(&by_id))
        return 0;
    struct stack_record *record = pfa_pool_take(&pfa_stack_record_pool);
    if (!record)
        return 0;
    if (!add_frames(record, stack)) {
        give_back(record);
        return 0;
    }
    uint32_t id = next_id();
    record->live_uses = record->history_uses = 0;
    record->aliases = NULL;
    STORE(record->shortcut_count, 0);
    STORE_RELEASE(record->depth, (uint16_t)stack->depth);
    STORE_RELEASE(record->is_truncated, stack->end != STACK_WHOLE);
    STORE_RELEASE(record->is_folded, stack->end == STACK_FOLDED);
    STORE_RELEASE(record->is_too_deep, stack->end == STACK_TOO_DEEP);
    STORE_RELEASE(record->id, id);
    pfa_chains_add(&by_id, &record->by_id, id);
    pfa_chains_add(&by_frames, &record->by_frames, hash);
    return id;
}

uint32_t pfa_stack_intern(const uint64_t *frames, unsigned depth, enum stack_end end, bool *is_new)
{
    struct stack stack = { .depth = depth, .end = end, .frames = frames };
    uint32_t hash = hash_stack(&stack), id = find(&stack, hash);
    *is_new = false;
    if (id != 0)
        return id;

    lock_acquire(&depot_lock);
    id = find(&stack, hash);
    *is_new = id == 0;
    if (id == 0)
        id = add(&stack, hash);
    lock_release(&depot_lock);
    return id;
}

static void discard(struct stack_record *record)
{
    for (struct stack_alias *alias = record->aliases; alias;) {
        struct stack_alias *next = alias->next;
        STORE_RELEASE(alias->id, 0); /* Pairs with the load of whoever reuses the alias. */
        alias = next;
    }
    STORE(record->id, 0);
    pfa_chains_remove(&by_frames, &record->by_frames);
    pfa_chains_remove(&by_id, &record->by_id);
    give_back(record);
}

static size_t bytes_of_history(const struct stack_record *record)
{
    if (record->live_uses != 0 || record->history_uses == 0)
        return 0;
    size_t blocks = ((size_t)LOAD(record->depth) + FRAMES_PER_BLOCK - 1) / FRAMES_PER_BLOCK;
    return sizeof *record + (size_t)2 * CHAIN_BYTES_PER_RECORD +
           blocks * sizeof(struct frame_block);
}

bool pfa_stack_change_use(uint32_t id, enum stack_use from, enum stack_use to)
{
    if (id <= LOST_STACK_ID)
        return true;
    lock_acquire(&depot_lock);
    struct stack_record *record = pfa_stack_by_id(id);
    if (record) {
        size_t others = LOAD(history_bytes) - bytes_of_history(record);
        record->live_uses += (uint32_t)((to == USE_LIVE) - (from == USE_LIVE));
        record->history_uses += (uint32_t)((to == USE_HISTORY) - (from == USE_HISTORY));
        STORE(history_bytes, others + bytes_of_history(record));
        if (record->live_uses == 0 && record->history_uses == 0)
            discard(record);
    }
    lock_release(&depot_lock);
    return record != NULL;
}

size_t pfa_stack_history_bytes(void)
{
    return LOAD(history_bytes);
}

static struct stack try_copy(uint32_t id, uint64_t *frames, size_t capacity)
{
    const struct stack_record *record = pfa_stack_by_id(id);
    if (!record)
        return (struct stack){ 0 };
    struct stack stack = { id, LOAD_ACQUIRE(record->depth), stack_end_of(record), frames };
    const struct frame_block *block = LOAD_ACQUIRE(record->blocks);
    for (size_t i = 0; block && i < LESSER(stack.depth, capacity); i++) {
        frames[i] = LOAD_ACQUIRE(block->frames[i % FRAMES_PER_BLOCK]);
        if ((i + 1) % FRAMES_PER_BLOCK == 0)
            block = LOAD_ACQUIRE(block->next);
    }
    return LOAD(record->id) == id ? stack : (struct stack){ 0 };
}

struct stack pfa_stack_copy(uint32_t id, uint64_t *frames, size_t capacity)
{
    struct stack stack = try_copy(id, frames, capacity);
    if (stack.id != 0 || id == 0)
        return stack;
    lock_acquire(&depot_lock);
    stack = try_copy(id, frames, capacity);
    lock_release(&depot_lock);
    return stack;
}

void pfa_stack_add_alias(uint32_t id, struct stack_alias *alias)
{
    lock_acquire(&depot_lock);
    struct stack_record *record = pfa_stack_by_id(id);
    if (record) {
        alias->next = record->aliases;
        record->aliases = alias;
        STORE(alias->id, id);
    }
    lock_release(&depot_lock);
}
