/* Enters, divides and removes the records of mappings. */
#include "profile/record/mappings/mapping_table.h"

#include "profile/record/sampler.h"
#include "profile/record/unwind/stack_depot.h"
#include "profile/support/options.h"

/* A stack that was just captured may be folded away before it is held. */
enum { CAPTURE_ATTEMPTS = 3 };

struct pool pfa_mapping_table = { .record_size = sizeof(struct mapping_record),
                                  .returns_memory = true };
static struct lock table_lock;
RANK_LOCK(table_lock, RANK_RECORDS);
RANK_LOCK(pfa_mapping_table.lock, RANK_POOL);

/* Written under the lock. */
static struct mapping_record *table;
static uint32_t record_count, last_generation;

bool pfa_mappings_are_usable(void)
{
    return pfa_locks_held == 0 && pfa_locks_come_free(RANK_RECORDS, RANK_STACK_DEPOT) &&
           pfa_locks_come_free(RANK_POOL, RANK_METADATA);
}

/* Each release pairs with the fences between a reader's passes over the record. */
static void set_range(struct mapping_record *record, uintptr_t start, uintptr_t end)
{
    STORE(record->generation, 0);
    STORE_RELEASE(record->start, start);
    STORE_RELEASE(record->end, end);
    last_generation = last_generation % UINT32_MAX + 1;
    STORE_RELEASE(record->generation, last_generation);
}

/* Takes over one hold of the stack. NULL if there are `most` records, or for want of memory. */
static struct mapping_record *new_record(uintptr_t start, uintptr_t end, uint32_t stack_id,
                                         uint32_t most)
{
    struct mapping_record *record = record_count < most ? pfa_pool_take(&pfa_mapping_table) : NULL;
    if (!record) {
        pfa_mapping_stack_release(stack_id);
        return NULL;
    }
    record_count++;
    record->lower = record->higher = NULL;
    STORE_RELEASE(record->stack_id, stack_id);
    set_range(record, start, end);
    return record;
}

static struct mapping_record *new_piece(const struct mapping_record *whole, uintptr_t start,
                                        uintptr_t end)
{
    return new_record(start, end, pfa_mapping_stack_hold(LOAD(whole->stack_id)),
                      MOST_MAPPING_RECORDS);
}

/* As pfa_tree_split, but divides a record that lies across the address. */
static struct mapping_record *cut_at(struct mapping_record **tree, uintptr_t address)
{
    struct mapping_record *rest = pfa_tree_split(tree, address), *last = pfa_tree_highest(*tree);
    if (!last || LOAD(last->end) <= address)
        return rest;
    struct mapping_record *upper = new_piece(last, address, LOAD(last->end));
    set_range(last, LOAD(last->start), address);
    return pfa_tree_join(upper, rest);
}

/* Returns what the range had. `record` is NULL, or has that range. */
static struct mapping_record *replace(uintptr_t start, uintptr_t end, struct mapping_record *record)
{
    struct mapping_record *above = cut_at(&table, end), *within = cut_at(&table, start);
    table = pfa_tree_join(pfa_tree_join(table, record), above);
    return within;
}

struct mapping_record *pfa_mappings_take(uintptr_t start, uintptr_t end)
{
    lock_acquire(&table_lock);
    struct mapping_record *pieces = replace(start, end, NULL);
    lock_release(&table_lock);
    return pieces;
}

void pfa_mappings_drop(struct mapping_record *pieces)
{
    for (struct mapping_record *piece; (piece = pfa_tree_take_lowest(&pieces));) {
        lock_acquire(&table_lock);
        STORE(piece->generation, 0);
        pfa_mapping_stack_release(LOAD(piece->stack_id));
        pfa_pool_give(&pfa_mapping_table, piece);
        record_count--;
        lock_release(&table_lock);
    }
}

void pfa_mappings_put_back(struct mapping_record *pieces)
{
    for (struct mapping_record *piece; (piece = pfa_tree_take_lowest(&pieces));) {
        lock_acquire(&table_lock);
        struct mapping_record *replaced = replace(LOAD(piece->start), LOAD(piece->end), piece);
        lock_release(&table_lock);
        pfa_mappings_drop(replaced);
    }
}

/* Returns false if the stack has gone. */
static bool try_to_add(uintptr_t start, uintptr_t end, uint32_t stack_id)
{
    lock_acquire(&table_lock);
    stack_id = pfa_mapping_stack_hold(stack_id);
    struct mapping_record *replaced =
        replace(start, end, stack_id ? new_record(start, end, stack_id, MOST_MAPPINGS) : NULL);
    lock_release(&table_lock);
    pfa_mappings_drop(replaced);
    return stack_id != 0;
}

void pfa_mappings_add(uintptr_t start, uintptr_t end, const void *caller)
{
    for (int attempt = 1; attempt < CAPTURE_ATTEMPTS; attempt++) {
        pfa_pause_depth++; /* It keeps a signal handler from capturing too. */
        uint32_t stack_id = pfa_capture_stack(caller, pfa_options.stack_depth);
        pfa_pause_depth--;
        if (try_to_add(start, end, stack_id))
            return;
    }
    try_to_add(start, end, LOST_STACK_ID);
}

void pfa_mappings_move(struct mapping_record *pieces, struct mapping_move move)
{
    uintptr_t shift = move.new_start - move.old_start;
    pfa_mappings_drop(pfa_mappings_take(move.new_start, move.new_end));
    for (struct mapping_record *piece; (piece = pfa_tree_take_lowest(&pieces));) {
        uintptr_t start = LOAD(piece->start) + shift, end = LOAD(piece->end) + shift;
        end = LOAD(piece->end) == move.old_end ? move.new_end : LESSER(end, move.new_end);
        lock_acquire(&table_lock);
        struct mapping_record *moved = start < end ? new_piece(piece, start, end) : NULL;
        lock_release(&table_lock);
        pfa_mappings_put_back(moved);
        if (move.keeps_old)
            pfa_mappings_put_back(piece);
        else
            pfa_mappings_drop(piece);
    }
}
