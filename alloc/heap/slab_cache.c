/* Sizes a rack's cache, and gives its slabs back so that they can serve any class and any rack. */
#include "alloc/heap/slab_cache.h"

#include "alloc/pages/purge.h"

/* Any rack may have this much, unless the racks are so many that they would use up half the
 * reserve.
 */
#define USUAL_SLAB_CACHE (2 * MIB)
#define RESERVE_STEP (256 * KIB)

/* Bounds the pause. */
enum { MOST_SLABS_SHED = 32 };

bool pfa_slab_cache_widen(struct rack *rack, size_t bytes)
{
    size_t share = MOST_SLABS_CACHED / LOAD(pfa_racks_in_use);
    size_t earned = LESSER(rack->earned_cache, GREATER(share, USUAL_SLAB_CACHE));
    size_t more = align_up(bytes, RESERVE_STEP) - LOAD(rack->reserved_cache);
    if (bytes > GREATER(LESSER(share / 2, USUAL_SLAB_CACHE), earned) ||
        !reserve_within(&pfa_reserves.slab_caches, more, MOST_SLABS_CACHED))
        return false;
    add_to(&rack->reserved_cache, more);
    return true;
}

/* Takes out the oldest of each class, largest first, as a chain. */
static struct slab *take_aged(struct rack *rack, uint32_t sweeps, size_t bytes)
{
    uint32_t now = (uint32_t)LOAD(pfa_sweep_number.value);
    struct slab *chain = NULL;
    size_t count = 0, taken = 0;
    for (unsigned size_class = CLASSES; size_class-- > 0;) {
        struct slab **list = &rack->shelves[size_class].cached;
        while (*list && now - (*list)->last_sweep >= sweeps && taken < bytes &&
               count++ < MOST_SLABS_SHED) {
            struct slab *slab = *list;
            slab_list_remove(list, slab);
            slab->state = SLAB_AWAY;
            taken += slab_bytes(slab);
            slab->next = chain;
            chain = slab;
        }
    }
    add_to(&rack->cached_bytes, -taken);
    return chain;
}

bool pfa_slab_cache_age(struct rack *rack, uint32_t sweeps)
{
    size_t before = LOAD(rack->cached_bytes);
    struct slab *aged = take_aged(rack, sweeps, SIZE_MAX);
    size_t cached = LOAD(rack->cached_bytes);
    rack->earned_cache -= LESSER(rack->earned_cache, before - cached);
    if (!aged) {
        size_t unused = LOAD(rack->reserved_cache) - align_up(cached, RESERVE_STEP);
        add_to(&rack->reserved_cache, -unused);
        pfa_reserves.slab_caches -= unused;
    }
    pfa_rack_unlock_and_destroy(rack, aged);
    return aged != NULL;
}

struct span pfa_slab_cache_reuse_span(struct rack *rack, struct span_need need)
{
    struct span span = pfa_span_reuse(need);
    if (span.start || LOAD(rack->cached_bytes) == 0)
        return span;
    /* More than is needed, since the slabs are seldom neighbours. */
    lock_acquire(&rack->lock);
    pfa_rack_unlock_and_destroy(rack, take_aged(rack, 0, 4 * need.units * UNIT_SIZE));
    return pfa_span_reuse(need);
}
