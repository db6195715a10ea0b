/* Finds memory for large and huge chunks, and resizes them. */
#include "alloc/heap/large.h"

#include "alloc/heap/slab_cache.h"
#include "alloc/heap/upkeep.h"
#include "alloc/pages/density.h"

#include <string.h>

static size_t units_for(size_t size)
{
    size = size <= LARGEST_CLASS_SIZE ? SIZE_OF_CLASS(class_of(size)) : size;
    return align_up(size, UNIT_SIZE) / UNIT_SIZE;
}

static size_t huge_units_for(size_t size)
{
    return align_up(size, GREATER(UNIT_SIZE, pfa_os_page_size())) / UNIT_SIZE;
}

/* Only a span of exactly a class's size can be cached as one. */
static unsigned class_of_span(size_t units)
{
    size_t size = units * UNIT_SIZE;
    return size <= LARGEST_CLASS_SIZE && units_for(size) == units ? class_of(size) : NO_CLASS;
}

static char *map_huge(size_t size, size_t alignment)
{
    char *start = pfa_os_map(size, GREATER(alignment, HUGE_PAGE_SIZE));
    if (start && !pfa_slab_map_prepare(start, UNIT_SIZE)) {
        pfa_os_unmap(start, size);
        return NULL;
    }
    return start;
}

static struct slab *allocate_huge(size_t size, size_t alignment, bool is_zeroed)
{
    size_t units = huge_units_for(size);
    char *start = map_huge(units * UNIT_SIZE, alignment);
    if (!start)
        return NULL;
    /* A huge calloc is often a sparse table. Others tend to be filled from one end. */
    if (!is_zeroed && pfa_allows_huge_pages)
        pfa_os_use_huge_pages(start, units * UNIT_SIZE, true);
    struct slab *slab = pfa_slab_create((struct span){ .start = start }, units, NO_CLASS, NULL);
    if (!slab)
        pfa_os_unmap(start, units * UNIT_SIZE);
    return slab;
}

static struct slab *allocate_span(struct heap *heap, size_t size, size_t alignment, bool is_zeroed)
{
    size_t units = units_for(size), alignment_units = GREATER(alignment / UNIT_SIZE, 1);
    unsigned size_class = class_of_span(units);
    struct slab *slab = NULL;
    if (size_class != NO_CLASS && alignment_units == 1 && LOAD(heap->cached_bytes) != 0) {
        lock_acquire(heap_lock(heap));
        slab = slab_cache_take(heap, size_class);
        lock_release(heap_lock(heap));
    }
    struct span span = { .dirty_to = size };
    if (!slab) {
        span = pfa_slab_cache_reuse_span(heap, units, alignment_units);
        if (!span.start)
            span = pfa_span_take_by_density(units, alignment_units);
        if (span.start && !(slab = pfa_slab_create(span, units, size_class, NULL)))
            pfa_span_give(span.segment, span.start, units);
    }
    if (slab && is_zeroed && span.dirty_from < size)
        memset(LOAD(slab->start) + span.dirty_from, 0,
               LESSER(span.dirty_to, size) - span.dirty_from);
    return slab;
}

struct slab *pfa_large_allocate(struct heap *heap, size_t size, size_t alignment, bool is_zeroed)
{
    upkeep_tick(heap);
    size = GREATER(size, LARGEST_SMALL_SIZE + 1);
    struct slab *slab = size > LARGEST_SEGMENT_CHUNK || alignment > HUGE_PAGE_SIZE
                            ? allocate_huge(size, alignment, is_zeroed)
                            : allocate_span(heap, size, alignment, is_zeroed);
    if (slab)
        CLEAR_BITS(slab->free[0], chunk_bit(0));
    return slab;
}

void pfa_large_free(struct heap *heap, struct slab *slab)
{
    SET_BITS(slab->free[0], chunk_bit(0));
    bool is_cached = false;
    if (heap && LOAD(slab->size_class) != NO_CLASS) {
        lock_acquire(heap_lock(heap));
        is_cached = slab_cache_put(heap, slab);
        lock_release(heap_lock(heap));
    }
    if (!is_cached)
        pfa_slab_destroy(slab);
}

static bool resize_huge(struct slab *slab, size_t units)
{
    char *start = LOAD(slab->start);
    size_t size = units * UNIT_SIZE;
    pfa_slab_map_set(start, 1, NULL);
    char *moved = pfa_os_resize(start, slab_bytes(slab), size);
    if (moved)
        STORE(slab->start, moved);
    if (pfa_slab_map_prepare(LOAD(slab->start), UNIT_SIZE))
        pfa_slab_map_set(LOAD(slab->start), 1, slab);
    if (!moved)
        return false;
    STORE(slab->units, units);
    return true;
}

static bool resize_span(struct slab *slab, size_t units)
{
    char *start = LOAD(slab->start);
    size_t old_units = LOAD(slab->units);
    if (units > old_units &&
        !pfa_span_extend(slab->segment, start + old_units * UNIT_SIZE, units - old_units))
        return false;
    STORE(slab->units, units);
    STORE(slab->size_class, (uint8_t)class_of_span(units));
    if (units < old_units)
        pfa_span_give(slab->segment, start + units * UNIT_SIZE, old_units - units);
    return true;
}

bool pfa_large_resize(struct slab *slab, size_t size)
{
    size_t usable = slab_bytes(slab);
    if (slab->segment)
        return size <= LARGEST_SEGMENT_CHUNK && resize_span(slab, units_for(size));
    return (size > usable && resize_huge(slab, huge_units_for(SIZE_OF_CLASS(class_of(size))))) ||
           resize_huge(slab, huge_units_for(size));
}
