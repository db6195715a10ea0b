/* A rack's few empty slabs, kept so that it can reuse them without the segments' lock. The inline
 * functions run under the rack's lock. */
#pragma once

#include "alloc/heap/rack.h"

#define USUAL_SLAB_CACHE (2 * MIB)
#define LARGEST_SLAB_CACHE (16 * MIB)

/* The process may idle for good after any free. So where racks are many their caches are small, but
 * for those that have had to fetch again what they refused. In a big heap they share a sixteenth.
 */
static inline bool slab_cache_holds(const struct rack *rack, size_t bytes)
{
    if (bytes <= rack->earned_cache)
        return true;
    size_t together = bytes * LOAD(pfa_racks_in_use);
    return (bytes <= USUAL_SLAB_CACHE && together <= 4 * USUAL_SLAB_CACHE) ||
           (bytes <= LARGEST_SLAB_CACHE &&
            together <= LOAD(pfa_segments.used_units) * UNIT_SIZE / 16);
}

static inline bool slab_cache_put(struct rack *rack, struct slab *slab)
{
    size_t bytes = LOAD(rack->cached_bytes) + slab_bytes(slab);
    unsigned size_class = LOAD(slab->size_class);
    if (size_class == NO_CLASS)
        return false;
    if (!slab_cache_holds(rack, bytes)) {
        rack->has_refused_slab = true;
        return false;
    }
    STORE(rack->cached_bytes, bytes);
    slab->state = SLAB_CACHED;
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

static inline void slab_cache_note_miss(struct rack *rack, size_t bytes)
{
    if (rack->has_refused_slab)
        rack->earned_cache = LESSER(rack->earned_cache + bytes, USUAL_SLAB_CACHE);
}

/* Gives the segments a few of the slabs. Returns false if there was none. */
bool pfa_slab_cache_shed(struct rack *rack);

/* Memory that is already resident, if need be from the rack's slabs of other classes. */
struct span pfa_slab_cache_reuse_span(struct rack *rack, size_t units, size_t alignment);
