/* The slow paths of malloc, free and realloc. */
#include "alloc/entry/allocator.h"

#include "alloc/heap/large.h"
#include "alloc/heap/refill.h"
#include "alloc/heap/registry.h"
#include "alloc/heap/remote_free.h"
#include "alloc/slab/chunk_header.h"

#include <errno.h>
#include <string.h>

/* No address space is larger, and below it no rounding overflows. */
#define LARGEST_REQUEST ((size_t)1 << 48)

/* For a chunk that no bump region has debited. */
static void offer_for_sampling(struct heap *heap, struct slab *slab, size_t index, size_t size,
                               const void *caller)
{
    size_t usable = slab_chunk_size(slab);
    if (LIKELY(!countdown_expires(&heap->countdown, usable)))
        return;
    struct allocation allocation = { LOAD(slab->start) + index * usable, size, usable, caller };
    pfa_header_sample(heap_lock(heap), slab, index, &allocation, heap->countdown.rate);
}

static void *try_allocate(size_t size, size_t alignment, bool is_zeroed, const void *caller)
{
    struct heap *heap = pfa_heap ? pfa_heap : pfa_heap_attach();
    if (!heap)
        return NULL;
    /* The class of a multiple of the alignment is such a multiple too. */
    size_t rounded = align_up(GREATER(size, 1), alignment);
    if (rounded <= LARGEST_SMALL_SIZE && alignment <= UNIT_SIZE) {
        void *chunk = bump(rounded);
        if (!chunk)
            chunk = pfa_tlab_refill(heap, small_class_of(rounded), size, caller);
        return chunk && is_zeroed ? memset(chunk, 0, size) : chunk;
    }
    struct slab *slab = pfa_large_allocate(heap, size, alignment, is_zeroed);
    if (!slab)
        return NULL;
    offer_for_sampling(heap, slab, 0, size, caller);
    return LOAD(slab->start);
}

static SLOW_PATH void *allocate_any(size_t size, size_t alignment, bool is_zeroed,
                                    const void *caller)
{
    void *chunk = NULL;
    if (size < LARGEST_REQUEST && alignment < LARGEST_REQUEST) {
        chunk = try_allocate(size, alignment, is_zeroed, caller);
        if (!chunk && pfa_return_memory())
            chunk = try_allocate(size, alignment, is_zeroed, caller);
    }
    if (!chunk)
        errno = ENOMEM;
    return chunk;
}

static SLOW_PATH void *allocate_unaligned(size_t size, const void *caller)
{
    void *chunk = NULL;
    if (size <= LARGEST_SMALL_SIZE && pfa_heap && !(chunk = bump(size)))
        chunk = pfa_tlab_refill(pfa_heap, small_class_of(size), size, caller);
    return chunk ? chunk : allocate_any(size, 1, false, caller);
}

void *pfa_allocate(size_t size, const void *caller)
{
    if (LIKELY(size <= LARGEST_SMALL_SIZE)) {
        struct tlab *tlab = tlab_for(size);
        void *chunk = LOAD(tlab->region.mask) == 0 ? refill_quickly(tlab) : NULL;
        if (LIKELY(chunk))
            return chunk;
    }
    return allocate_unaligned(size, caller);
}

/* NULL leaves it to allocate_any. */
FAST_PATH void *allocate_quickly(size_t size, size_t alignment)
{
    size_t rounded = align_up(GREATER(size, 1), alignment);
    if (UNLIKELY(size > LARGEST_SMALL_SIZE || alignment > UNIT_SIZE))
        return NULL;
    void *chunk = bump(rounded);
    return LIKELY(chunk) ? chunk : refill_quickly(tlab_for(rounded));
}

void *pfa_allocate_aligned(size_t size, size_t alignment, const void *caller)
{
    void *chunk = allocate_quickly(size, alignment);
    return LIKELY(chunk) ? chunk : allocate_any(size, alignment, false, caller);
}

void *pfa_allocate_zeroed(size_t size, size_t alignment, const void *caller)
{
    void *chunk = allocate_quickly(size, alignment);
    return LIKELY(chunk) ? memset(chunk, 0, size) : allocate_any(size, alignment, true, caller);
}

static inline size_t index_or_abort(struct slab *slab, void *chunk, const char *operation)
{
    struct position position = { 0 };
    if (slab && slab_is_large(slab))
        position.is_chunk_start = chunk == LOAD(slab->start);
    else if (slab)
        position = position_in(slab, chunk);
    if (UNLIKELY(!position.is_chunk_start))
        pfa_profiler_report_misuse(operation, chunk, false);
    return position.index;
}

/* That is, sampled or already free. */
static inline bool is_diverted(const struct slab *slab, size_t index)
{
    return LOAD(slab->free[index / CHUNKS_PER_WORD]) & chunk_bit(index);
}

static SLOW_PATH void free_unbatched(void *chunk, struct slab *slab)
{
    size_t index = index_or_abort(slab, chunk, "free");
    struct heap *heap = pfa_heap ? pfa_heap : pfa_heap_attach_for_free();
    bool is_sampled = is_diverted(slab, index);
    if (is_sampled)
        pfa_header_retire(slab, index, chunk, "free");

    if (slab_is_large(slab)) {
        if (is_sampled)
            pfa_header_vacate(slab, index);
        pfa_large_free(heap, slab);
    } else if (LOAD(slab->owner) == &pfa_orphanage && pfa_heap_adopt(heap, slab)) {
        if (is_sampled)
            pfa_header_vacate(slab, index);
        SET_BITS(slab->free[index / CHUNKS_PER_WORD], chunk_bit(index));
        count_free(slab);
    } else {
        pfa_remote_free(heap, slab, index);
    }
}

SLOW_PATH void pfa_free_diverted(void *chunk, struct slab *slab)
{
    /* No owner and no heap compare equal. */
    if (slab_is_large(slab)) {
        free_unbatched(chunk, slab);
        return;
    }
    size_t index = index_or_abort(slab, chunk, "free");
    pfa_header_retire(slab, index, chunk, "free");
    pfa_header_vacate(slab, index);
    count_free(slab);
}

void pfa_free_unowned(void *chunk, struct slab *slab)
{
    if (pfa_heap) {
        /* A large slab's reciprocal is 0, so none of its addresses passes as a chunk's start. */
        struct position position = position_in(slab, chunk);
        if (position.is_chunk_start && !is_diverted(slab, position.index) &&
            remote_join_batch(pfa_heap, slab, position.index))
            return;
    }
    free_unbatched(chunk, slab);
}

void pfa_free_outside_window(void *chunk)
{
    struct slab *slab = pfa_slab_in_tree(chunk);
    if (!slab)
        pfa_profiler_report_misuse("free", chunk, false);
    free_into(chunk, slab);
}

/* Whether a small chunk holds `size` without wasting half of itself. */
static inline bool suits(size_t usable, size_t size)
{
    return size <= usable && size + MINIMUM_ALIGNMENT > usable / 2;
}

static bool resize_without_copying(struct slab *slab, size_t size, bool is_sampled)
{
    size_t usable = slab_chunk_size(slab);
    /* Only its owner could sample a small chunk anew. */
    if (!slab_is_large(slab))
        return suits(usable, size) && LOAD(slab->owner) == pfa_heap;
    if (size <= LARGEST_SMALL_SIZE || size >= LARGEST_REQUEST || !pfa_heap)
        return false;
    /* The slack that growth leaves, at most a quarter, is not worth giving back. */
    if (size <= usable && size >= usable - usable / 4)
        return true;
    /* A watcher must hear of the free before any of the memory goes. */
    return !(is_sampled && pfa_profiler_watches_frees()) && pfa_large_resize(slab, size);
}

static SLOW_PATH void *move(void *chunk, size_t usable, size_t size, bool is_sampled,
                            const void *caller)
{
    /* A large chunk that grows gets slack, or growth in small steps would take quadratic time. */
    bool wants_slack = size > usable && size > LARGEST_CLASS_SIZE && size < LARGEST_REQUEST;
    /* Sampling comes after the free, so that the peak never counts both chunks. */
    bool samples_later = is_sampled || wants_slack;
    void *moved = NULL;
    if (wants_slack)
        moved = try_allocate(SIZE_OF_CLASS(class_of(size)), 1, false, NULL);
    else if (!is_sampled && size <= LARGEST_SMALL_SIZE)
        moved = bump(size);
    if (!moved && !(moved = pfa_allocate(size, samples_later ? NULL : caller)))
        return size <= usable ? chunk : NULL; /* Programs count on a shrink never failing. */
    memcpy(moved, chunk, LESSER(usable, size));
    deallocate(chunk);
    if (samples_later) {
        struct slab *slab = slab_of(moved);
        offer_for_sampling(pfa_heap, slab, index_or_abort(slab, moved, "realloc"), size, caller);
    }
    return moved;
}

static SLOW_PATH void *reallocate_any(void *chunk, size_t size, const void *caller)
{
    struct slab *slab = slab_of(chunk);
    size_t index = index_or_abort(slab, chunk, "realloc");
    size_t usable = slab_chunk_size(slab);
    bool is_sampled = is_diverted(slab, index);
    if (UNLIKELY(is_sampled)) {
        const struct chunk_header *header = pfa_header_find(slab, index);
        if (!header || LOAD(header->birth) == 0)
            pfa_profiler_report_misuse("realloc", chunk, false);
    }
    if (!resize_without_copying(slab, size, is_sampled))
        return move(chunk, usable, size, is_sampled, caller);

    if (UNLIKELY(is_sampled)) {
        pfa_header_retire(slab, index, chunk, "realloc");
        pfa_header_withdraw(heap_lock(pfa_heap), slab, index);
    }
    offer_for_sampling(pfa_heap, slab, index, size, caller);
    return slab_is_large(slab) ? LOAD(slab->start) : chunk;
}

void *pfa_reallocate(void *chunk, size_t size, const void *caller)
{
    struct heap *heap = pfa_heap;
    struct slab *slab = slab_in_window(window_unit(chunk));
    if (UNLIKELY(!slab || !heap || LOAD(slab->owner) != heap))
        return reallocate_any(chunk, size, caller);
    struct position position = position_in(slab, chunk);
    if (UNLIKELY(!position.is_chunk_start || is_diverted(slab, position.index)))
        return reallocate_any(chunk, size, caller);
    size_t usable = slab_class(slab)->chunk_size;
    if (!suits(usable, size))
        return move(chunk, usable, size, false, caller);
    if (UNLIKELY(is_stale(&heap->countdown) || usable > heap->countdown.bytes_until_sample))
        return reallocate_any(chunk, size, caller);
    heap->countdown.bytes_until_sample -= usable;
    return chunk;
}
