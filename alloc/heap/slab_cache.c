/* Gives cached slabs back, so that they can serve any class and any rack. */
#include "alloc/heap/slab_cache.h"

/* Bounds the pause. It makes up a usual cache. */
enum { MOST_SLABS_SHED = USUAL_SLAB_CACHE / USUAL_SLAB_SIZE };

bool pfa_slab_cache_shed(struct rack *rack)
{
    if (LOAD(rack->cached_bytes) == 0)
        return false;
    struct slab *shed[MOST_SLABS_SHED];
    size_t count = 0;
    lock_acquire(&rack->lock);
    for (unsigned size_class = CLASSES; size_class-- > 0;) {
        while (count < MOST_SLABS_SHED && rack->shelves[size_class].cached)
            shed[count++] = slab_cache_take(rack, size_class);
    }
    lock_release(&rack->lock);
    for (size_t i = 0; i < count; i++)
        pfa_slab_destroy(shed[i]);
    return count != 0;
}

struct span pfa_slab_cache_reuse_span(struct rack *rack, size_t units, size_t alignment)
{
    struct span span = pfa_span_take(units, alignment, RUN_DIRTY);
    if (!span.start && pfa_slab_cache_shed(rack))
        span = pfa_span_take(units, alignment, RUN_DIRTY);
    return span;
}
