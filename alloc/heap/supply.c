/* Tries the rack's cache, memory that is already resident, other racks, and then new memory. */
#include "alloc/heap/supply.h"

#include "alloc/heap/slab_cache.h"

_Atomic uint64_t pfa_racks_with_surplus[SMALL_CLASSES];

static struct slab *take_surplus(struct rack *from, const struct rack *to, unsigned size_class)
{
    const struct shelf *shelf = &from->shelves[size_class];
    struct slab *slab = NULL;
    /* Its holder may have a lower priority, and new memory will do. */
    if (!lock_try(&from->lock))
        return NULL;
    if (shelf->with_room > SLABS_NOT_SHARED) {
        slab = shelf->idle ? shelf->idle : shelf->partial->next;
        pfa_rack_take_away(from, slab);
        /* Pairs with the acquire of whoever returns a chunk to it next. */
        STORE_RELEASE(slab->rack, (uint8_t)rack_number(to));
    } else {
        pfa_racks_with_surplus[size_class] &= ~((uint64_t)1 << rack_number(from));
    }
    lock_release(&from->lock);
    return slab;
}

static struct slab *take_from_other_racks(const struct rack *rack, unsigned size_class)
{
    uint64_t others =
        LOAD(pfa_racks_with_surplus[size_class]) & ~((uint64_t)1 << rack_number(rack));
    struct slab *slab = NULL;
    for (; others && !slab; others &= others - 1)
        slab = take_surplus(&pfa_racks[lowest_bit(others)], rack, size_class);
    return slab;
}

struct slab *pfa_supply_slab(struct rack *rack, unsigned size_class)
{
    const struct size_class *class = &pfa_size_classes[size_class];
    size_t bytes = class->units * UNIT_SIZE;
    struct slab *slab = slab_cache_take(rack, size_class);
    if (slab) {
        add_to(&rack->slab_bytes, slab_resident_bytes(slab));
        return slab;
    }
    struct shelf *shelf = &rack->shelves[size_class];
    /* A slab that straddled the system's pages could purge fewer of them. */
    size_t page = pfa_os_page_size(),
           alignment = bytes % page == 0 ? GREATER(page / UNIT_SIZE, 1) : 1;
    struct span_need need = { class->units, alignment, shelf->is_dense ? class->units : 0 };
    slab_cache_note_miss(rack, bytes);
    lock_release(&rack->lock);

    struct span span = pfa_slab_cache_reuse_span(rack, need);
    if (!span.start && !(slab = take_from_other_racks(rack, size_class)))
        span = pfa_density_take_span(&shelf->density, need, bytes);
    if (span.start &&
        !(slab = pfa_slab_create(&span, 0, class->chunk_size, size_class, rack_number(rack))))
        pfa_span_give(span.segment, span.start, class->units);

    lock_acquire(&rack->lock);
    add_to(&rack->slab_bytes, span.start && slab ? slab_resident_bytes(slab) : 0);
    return slab;
}
