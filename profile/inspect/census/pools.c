/* Copies a pool's records a batch at a time. */
#include "profile/inspect/census/steps.h"

#include <string.h>

/* Large enough to spread the cost of a system call, and small enough to be fresh when it is used.
 */
#define BATCH_SIZE (32 * KIB)

void pfa_read_pieces(struct census *census, const struct piece *pieces, size_t count)
{
    struct target *target = census->target;
    if (count == 0 || target->read(target, pieces, count))
        return;
    for (size_t i = 0; i < count; i++) {
        if (!target->read(target, &pieces[i], 1)) {
            memset(pieces[i].buffer, 0, pieces[i].size);
            note_damage(census);
        }
    }
}

struct pool_reading {
    struct census *census;
    struct pool pool;
    void (*visit)(struct record_copy copy, void *context);
    void *context;
};

static void read_page(const struct pool_reading *reading, uint64_t page, size_t carved)
{
    struct census *census = reading->census;
    size_t size = reading->pool.record_size, per_batch = BATCH_SIZE / size;
    size_t copies = census->target->kind == TARGET_CORE ? 1 : 2;
    char *earlier = census->batches, *later = earlier + (copies - 1) * BATCH_SIZE;
    for (size_t first = 0; first < carved && !census->arena.has_failed; first += per_batch) {
        size_t bytes = LESSER(carved - first, per_batch) * size;
        uint64_t address = page + offset_of_record(&reading->pool, first);
        const struct piece pieces[] = { { address, earlier, bytes }, { address, later, bytes } };
        pfa_read_pieces(census, pieces, copies);
        for (size_t at = 0; at < bytes; at += size)
            reading->visit((struct record_copy){ address + at, earlier + at, later + at },
                           reading->context);
    }
}

bool pfa_read_pool(struct census *census, const struct pool *pool, size_t record_size,
                   void (*visit)(struct record_copy copy, void *context), void *context)
{
    struct pool_reading reading = { .census = census, .visit = visit, .context = context };
    if (!census->batches)
        census->batches = pfa_arena_allocate(&census->arena, 2, BATCH_SIZE);
    if (!census->batches || !TARGET_COPY(census->target, pool, &reading.pool) ||
        reading.pool.record_size != record_size || reading.pool.alignment != 0)
        return false;
    size_t capacity = (POOL_PAGE_SIZE - offset_of_record(&reading.pool, 0)) / record_size;
    struct map seen = { 0 };
    struct pool_page page;
    for (uint64_t address = (uintptr_t)LOAD(reading.pool.all); address != 0;
         address = (uintptr_t)page.next) {
        if (address % POOL_PAGE_SIZE != 0 || pfa_map_get(&seen, address) ||
            !target_read(census->target, address, &page, sizeof page) ||
            LOAD(page.carved) > capacity) {
            note_damage(census);
            break;
        }
        if (!pfa_map_put(&census->arena, &seen, address, census))
            break;
        read_page(&reading, address, LOAD(page.carved));
    }
    return !census->arena.has_failed;
}
