/* A heap's few empty slabs, kept so that it can reuse them without the segments' lock. */
#pragma once

#include "alloc/heap/registry.h"

/* Between the two, the caches together take up to a sixteenth of the memory in use. */
#define SMALLEST_SLAB_CACHE (2 * MIB)
#define LARGEST_SLAB_CACHE (16 * MIB)

static inline bool slab_cache_holds(size_t bytes)
{
    return bytes <= SMALLEST_SLAB_CACHE ||
           (bytes <= LARGEST_SLAB_CACHE &&
            bytes * LOAD(pfa_attached_heaps) <= LOAD(pfa_segments.used_units) * UNIT_SIZE / 16);
}

/* These two run under the heap's lock. */
static inline bool slab_cache_put(struct heap *heap, struct slab *slab)
{
    size_t bytes = LOAD(heap->cached_bytes) + slab_bytes(slab);
    unsigned size_class = LOAD(slab->size_class);
    if (!slab_cache_holds(bytes) || size_class == NO_CLASS || heap == &pfa_orphanage)
        return false;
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
