/* Gives cached slabs back, so that they can serve any class and any thread. */
#include "alloc/heap/slab_cache.h"

bool pfa_slab_cache_flush(struct heap *heap)
{
    if (LOAD(heap->cached_bytes) == 0)
        return false;
    struct slab *flushed = NULL;
    lock_acquire(heap_lock(heap));
    for (; heap->cached_classes; heap->cached_classes &= heap->cached_classes - 1) {
        for (struct slab *slab; (slab = slab_cache_take(heap, lowest_bit(heap->cached_classes)));) {
            STORE(slab->owner, NULL);
            slab->next = flushed;
            flushed = slab;
        }
    }
    lock_release(heap_lock(heap));
    for (struct slab *next; flushed; flushed = next) {
        next = flushed->next;
        pfa_slab_destroy(flushed);
    }
    return true;
}

struct span pfa_slab_cache_reuse_span(struct heap *heap, size_t units, size_t alignment)
{
    if (LOAD(heap->has_refused_slab))
        STORE(heap->earned_cache,
              LESSER(LOAD(heap->earned_cache) + units * UNIT_SIZE, USUAL_SLAB_CACHE));
    struct span span = pfa_span_take(units, alignment, RUN_DIRTY);
    if (!span.start && pfa_slab_cache_flush(heap))
        span = pfa_span_take(units, alignment, RUN_DIRTY);
    return span;
}
