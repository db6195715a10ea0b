/* What the slow paths of malloc, free and realloc share. */
#pragma once

#include "alloc/entry/allocator.h"
#include "alloc/heap/registry.h"

/* No address space is larger, and below it no rounding overflows. */
#define LARGEST_REQUEST ((size_t)1 << 48)

/* A chunk that no countdown has been debited for, and that may be marked; or NULL. Leaves errno. */
void *pfa_obtain(size_t size, size_t alignment, bool is_zeroed);

/* Debits such a chunk, and samples it or else leaves it unmarked. The thread has a heap. */
void pfa_offer(void *chunk, size_t size, const void *caller);

/* Aborts unless the address is the start of a chunk of the slab, which may be NULL. */
static inline size_t index_or_abort(const struct slab *slab, void *chunk, const char *operation)
{
    struct position position = { 0 };
    if (slab && slab_is_large(slab))
        position.is_chunk_start = chunk == LOAD(slab->start);
    else if (slab)
        position = position_in(slab, chunk);
    if (UNLIKELY(!position.is_chunk_start))
        pfa_profiler_report_misuse(operation, chunk, MISUSE_UNKNOWN);
    return position.index;
}

/* For a chunk that is out and not marked. Aborts if this thread holds it as free. Returns true if
 * another may: it is then safe only to free it, since malloc refuses its second copy. */
static inline bool may_be_free(const struct slab *slab, void *chunk, const char *operation)
{
    unsigned size_class = LOAD(slab->size_class);
    if (size_class == NO_CLASS || LIKELY(!has_key(chunk, key_of(size_class))))
        return false;
    if (pfa_heap && pfa_tlab_holds(&pfa_heap->tlabs[size_class], chunk))
        pfa_profiler_report_misuse(operation, chunk, MISUSE_ALREADY_FREE);
    return true;
}

/* NULL if the class is not watched, or the heap is NULL. */
static inline struct scratch_watch *watch_of_slab(struct heap *heap, const struct slab *slab)
{
    unsigned size_class = LOAD(slab->size_class);
    bool is_watched = heap && size_class >= FIRST_SCRATCH_CLASS && size_class != NO_CLASS;
    return is_watched ? &heap->tlabs[size_class].watch : NULL;
}

/* The bytes that a chunk needs for a request. */
static inline size_t padded(size_t size)
{
    return size + pfa_heap_is_prepared_for_scan;
}

/* The size of the chunk that serves a request. */
static inline size_t chunk_size_for(size_t size, size_t alignment)
{
    size_t rounded = align_up(GREATER(size, 1), alignment);
    if (rounded <= LARGEST_SMALL_SIZE && alignment <= UNIT_SIZE)
        return chunk_size_of(small_class_of(rounded));
    if (size <= LARGEST_CLASS_SIZE && alignment <= HUGE_PAGE_SIZE)
        return chunk_size_of(large_class_of(size));
    size_t grain =
        size > LARGEST_SEGMENT_CHUNK ? GREATER(UNIT_SIZE, pfa_os_page_size()) : UNIT_SIZE;
    return align_up(size + LARGE_LEAD, grain) - LARGE_LEAD;
}

static inline void unmark(struct slab *slab, size_t index)
{
    struct rack *rack = lock_rack_of(slab);
    pfa_header_unmark(&rack->spares, slab, index);
    lock_release(&rack->lock);
}
