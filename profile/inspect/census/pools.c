/* Copies a pool's records a batch at a time. */
#include "profile/inspect/census/steps.h"

#include <string.h>

/* Large enough to spread the cost of a system call, and small enough to be fresh when it is used.
 */
#define BATCH_SIZE (32 * KIB)
/* The largest of the profiler's structs that lie in pools has this much room. */
#define LARGEST_CONVERTED KIB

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
    enum fact_name record;
    size_t converted_size; /* or UNCONVERTED */
    record_visitor *visit;
    void *context;
};

static void visit_record(const struct pool_reading *reading, struct record_copy copy)
{
    if (reading->converted_size != UNCONVERTED) {
        const struct target *target = reading->census->target;
        char *earlier = reading->census->batches + 2 * LARGEST_RECORD;
        char *later = earlier + LARGEST_CONVERTED;
        pfa_convert_record(target, reading->record, copy.earlier, earlier, reading->converted_size);
        pfa_convert_record(target, reading->record, copy.later, later, reading->converted_size);
        copy = (struct record_copy){ copy.address, earlier, later };
    }
    reading->visit(copy, reading->context);
}

static void read_page(const struct pool_reading *reading, uint64_t records, size_t carved)
{
    struct census *census = reading->census;
    size_t size = described(census->target, reading->record);
    size_t per_batch = GREATER(BATCH_SIZE / size, 1);
    size_t copies = census->target->kind == TARGET_CORE ? 1 : 2;
    char *earlier = census->batches, *later = earlier + (copies - 1) * LARGEST_RECORD;
    for (size_t first = 0; first < carved && !census->arena.has_failed; first += per_batch) {
        size_t bytes = LESSER(carved - first, per_batch) * size;
        uint64_t address = records + first * size;
        const struct piece pieces[] = { { address, earlier, bytes }, { address, later, bytes } };
        pfa_read_pieces(census, pieces, copies);
        for (size_t at = 0; at < bytes; at += size)
            visit_record(reading, (struct record_copy){ address + at, earlier + at, later + at });
    }
}

bool pfa_read_records(struct census *census, const struct pool *pool, enum fact_name record,
                      size_t own_size, record_visitor *visit, void *context)
{
    struct target *target = census->target;
    size_t page_size = described(target, FACT_BYTES_OF_POOL_PAGE);
    uint64_t size, first, page, next, carved;
    if (!census->batches)
        census->batches = pfa_arena_allocate(&census->arena, 2, LARGEST_RECORD + LARGEST_CONVERTED);
    if (!census->batches || own_size > LARGEST_CONVERTED ||
        !pfa_read_field(target, (uintptr_t)pool, FACT_POOL_RECORD_SIZE, &size) ||
        !pfa_read_field(target, (uintptr_t)pool, FACT_POOL_ALIGNMENT, &first) ||
        !pfa_read_field(target, (uintptr_t)pool, FACT_POOL_ALL, &page) ||
        size != described(target, record) || first >= page_size)
        return false;
    first = GREATER(first, described(target, FACT_BYTES_BEFORE_RECORDS));
    struct pool_reading reading = { census, record,
                                    pfa_has_own_layout(target, record, own_size) ? UNCONVERTED
                                                                                 : own_size,
                                    visit, context };
    for (struct map seen = { 0 }; page != 0; page = next) {
        if (page % LESSER(page_size, SMALLEST_PAGE) != 0 || pfa_map_get(&seen, page) ||
            !pfa_read_field(target, page, FACT_POOL_PAGE_NEXT, &next) ||
            !pfa_read_field(target, page, FACT_POOL_PAGE_CARVED, &carved) ||
            carved > (page_size - first) / size) {
            note_damage(census);
            break;
        }
        if (!pfa_map_put(&census->arena, &seen, page, census))
            break;
        read_page(&reading, page + first, carved);
    }
    return !census->arena.has_failed;
}
