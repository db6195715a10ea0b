/* A rack's few empty slabs, kept so that it can reuse them without the segments' lock. The inline
 * functions run under the rack's lock. */
#pragma once

#include "alloc/heap/rack.h"

/* In bytes, by all racks together. */
#define MOST_SLABS_CACHED (16 * MIB)

/* Reserves more for the cache, if it has earned that and the reserve allows it. */
bool pfa_slab_cache_widen(struct rack *rack, size_t bytes);

static inline bool slab_cache_put(struct rack *rack, struct slab *slab)
{
    size_t bytes = LOAD(rack->cached_bytes) + slab_bytes(slab);
    unsigned size_class = LOAD(slab->size_class);
    if (size_class == NO_CLASS)
        return false;
    if (bytes > LOAD(rack->reserved_cache) && !pfa_slab_cache_widen(rack, bytes)) {
        rack->has_refused_slab = true;
        return false;
    }
    STORE(rack->cached_bytes, bytes);
    slab->state = SLAB_CACHED;
    slab->last_sweep = (uint32_t)LOAD(pfa_sweep_number.value);
    slab_list_append(&rack->shelves[size_class].cached, slab);
    return true;
}

static inline struct slab *slab_cache_take(struct rack *rack, unsigned size_class)
{
    struct slab **list = &rack->shelves[size_class].cached;
    if (!*list)
        return NULL;
    struct slab *newest = (*list)->previous;
    slab_list_remove(list, newest);
    newest->state = SLAB_AWAY;
    add_to(&rack->cached_bytes, -slab_bytes(newest));
    return newest;
}

/* A cache earns room by having to fetch again what it refused. */
static inline void slab_cache_note_miss(struct rack *rack, size_t bytes)
{
    if (rack->has_refused_slab)
        rack->earned_cache = LESSER(rack->earned_cache + bytes, MOST_SLABS_CACHED);
}

/* Gives the segments a few of the slabs that have been cached for `sweeps` or longer, or else gives
 * up the reserve that is not in use and returns false. Call it under the rack's lock, which it
 * releases. */
bool pfa_slab_cache_age(struct rack *rack, uint32_t sweeps);

/* Memory that is already resident, if need be from the rack's slabs of other classes. */
struct span pfa_slab_cache_reuse_span(struct rack *rack, struct span_need need);
