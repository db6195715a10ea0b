/* A heap's few empty slabs, kept so that it can reuse them without the segments' lock. */
#pragma once

#include "alloc/heap/registry.h"

#define USUAL_SLAB_CACHE (2 * MIB)
#define LARGEST_SLAB_CACHE (16 * MIB)

/* A thread may idle for good after any free. So the caches of a crowd are small, but for threads
 * that have had to fetch again what theirs refused. In a big heap they share a sixteenth of it. */
static inline bool slab_cache_holds(const struct heap *heap, size_t bytes)
{
    if (bytes <= LOAD(heap->earned_cache))
        return true;
    size_t together = bytes * LOAD(pfa_attached_heaps);
    return (bytes <= USUAL_SLAB_CACHE && together <= 4 * USUAL_SLAB_CACHE) ||
           (bytes <= LARGEST_SLAB_CACHE &&
            together <= LOAD(pfa_segments.used_units) * UNIT_SIZE / 16);
}

/* These two run under the heap's lock. */
static inline bool slab_cache_put(struct heap *heap, struct slab *slab)
{
    size_t bytes = LOAD(heap->cached_bytes) + slab_bytes(slab);
    unsigned size_class = LOAD(slab->size_class);
    if (size_class == NO_CLASS || heap == &pfa_orphanage)
        return false;
    if (!slab_cache_holds(heap, bytes)) {
        STORE(heap->has_refused_slab, true);
        return false;
    }
    STORE(heap->cached_bytes, bytes);
    slab_list_append(&heap->cached[size_class], slab);
    heap->cached_classes |= (uint64_t)1 << size_class;
    return true;
}

static inline struct slab *slab_cache_take(struct heap *heap, unsigned size_class)
{
    if (!heap->cached[size_class])
        return NULL;
    struct slab *newest = heap->cached[size_class]->previous;
    slab_list_remove(&heap->cached[size_class], newest);
    STORE(heap->cached_bytes, LOAD(heap->cached_bytes) - slab_bytes(newest));
    return newest;
}

/* Any thread may flush any heap's cache. Returns whether it held anything. */
bool pfa_slab_cache_flush(struct heap *heap);

/* Memory that is already resident, if need be from the heap's slabs of other classes. */
struct span pfa_slab_cache_reuse_span(struct heap *heap, size_t units, size_t alignment);
