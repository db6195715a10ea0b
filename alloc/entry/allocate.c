/* The slow paths of malloc. */
#include "alloc/entry/slow_paths.h"

#include "alloc/heap/count.h"
#include "alloc/heap/large.h"
#include "alloc/heap/registry.h"
#include "alloc/heap/upkeep.h"

#include <errno.h>
#include <string.h>

/* Debits a chunk that is too large for a class, and returns whether it is to be sampled. */
static bool countdown_expires(struct countdown *countdown, size_t size)
{
    if (is_stale(countdown))
        pfa_profiler_draw_gap(countdown, 0);
    if (size <= countdown->bytes_until_sample) {
        countdown->bytes_until_sample -= size;
        return false;
    }
    countdown->epoch = 0;
    return true;
}

/* A rate of 0 says that the chunk is not to be sampled. */
static void settle_mark(struct slab *slab, const struct allocation *allocation, float rate)
{
    size_t index = position_in(slab, allocation->chunk).index;
    bool is_marked = is_diverted(slab, index);
    if (rate != 0) {
        struct chunk_header *header = is_marked ? pfa_header_find(slab, index) : NULL;
        if (!header) {
            struct rack *rack = lock_rack_of(slab);
            header = pfa_header_mark(&rack->spares, slab, index);
            lock_release(&rack->lock);
        }
        struct scratch_watch *watch = scratch_watch_of(pfa_heap, LOAD(slab->size_class));
        if (watch && rate != 1)
            pfa_scratch_note_sample(watch, allocation->chunk, coarse_milliseconds());
        is_marked = !pfa_profiler_chunk_sampled(allocation, rate, header);
    }
    if (is_marked)
        unmark(slab, index);
}

void pfa_offer(void *chunk, size_t size, const void *caller)
{
    struct heap *heap = pfa_heap;
    struct slab *slab = slab_of(chunk);
    struct allocation allocation = { chunk, size, slab_chunk_size(slab), caller };
    unsigned size_class = LOAD(slab->size_class);
    if (size_class == NO_CLASS) {
        bool is_due = countdown_expires(&heap->countdown, allocation.usable_size);
        settle_mark(slab, &allocation, is_due ? heap->countdown.rate : 0);
    } else {
        struct tlab *tlab = &heap->tlabs[size_class];
        settle_mark(slab, &allocation, pfa_tlab_debit(heap, tlab) ? tlab->countdown.rate : 0);
    }
    count_rise(heap, slab_is_large(slab) ? allocation.usable_size : 0);
}

FAST_PATH void *obtain_small(struct heap *heap, struct tlab *tlab)
{
    void *chunk = tlab_take(tlab);
    return chunk ? chunk : pfa_tlab_refill(heap, tlab);
}

static void *obtain_large(struct heap *heap, size_t size, size_t alignment, bool is_zeroed)
{
    if (size <= LARGEST_CLASS_SIZE) {
        struct tlab *tlab = &heap->tlabs[large_class_of(size)];
        void *recent = LOAD(LOAD(tlab->top)[-1]);
        if (recent && (uintptr_t)recent % alignment == 0) {
            large_revive(heap, tlab, tlab_take(tlab));
            return is_zeroed ? memset(recent, 0, size) : recent;
        }
        pfa_tlab_note_miss(heap, tlab);
    }
    return pfa_large_allocate(heap, size, alignment, is_zeroed);
}

static void *try_to_obtain(size_t size, size_t alignment, bool is_zeroed)
{
    struct heap *heap = pfa_heap ? pfa_heap : pfa_heap_attach();
    if (!heap)
        return NULL;
    upkeep_tick(heap);
    /* The class of a multiple of the alignment is such a multiple too. */
    size_t rounded = align_up(GREATER(size, 1), alignment);
    if (rounded > LARGEST_SMALL_SIZE || alignment > UNIT_SIZE)
        return obtain_large(heap, size, alignment, is_zeroed);
    void *chunk = obtain_small(heap, tlab_at(heap, tlab_offset_for(rounded)));
    return chunk && is_zeroed ? memset(chunk, 0, size) : chunk;
}

void *pfa_obtain(size_t size, size_t alignment, bool is_zeroed)
{
    if (size >= LARGEST_REQUEST || alignment >= LARGEST_REQUEST)
        return NULL;
    void *chunk = try_to_obtain(size, alignment, is_zeroed);
    if (chunk)
        return chunk;
    pfa_return_memory_for(GREATER(size, alignment));
    return try_to_obtain(size, alignment, is_zeroed);
}

static SLOW_PATH void *allocate_any(size_t size, size_t alignment, bool is_zeroed,
                                    const void *caller)
{
    void *chunk = pfa_obtain(size, alignment, is_zeroed);
    if (chunk)
        pfa_offer(chunk, size, caller);
    else
        errno = ENOMEM;
    return chunk;
}

/* The tlab has run out of grants, or of chunks. */
static SLOW_PATH void *allocate_after_renewal(struct heap *heap, size_t size, const void *caller)
{
    struct tlab *tlab = tlab_at(heap, tlab_offset_for(size));
    upkeep_tick(heap);
    void *chunk = obtain_small(heap, tlab);
    if (UNLIKELY(!chunk))
        return allocate_any(size, 1, false, caller);
    bool may_be_marked = tlab->is_recording, is_due = pfa_tlab_debit(heap, tlab);
    if (is_due || may_be_marked)
        settle_mark(slab_of(chunk), &(struct allocation){ chunk, size, tlab->chunk_size, caller },
                    is_due ? tlab->countdown.rate : 0);
    count_rise(heap, 0);
    return chunk;
}

void *pfa_allocate(size_t size, const void *caller)
{
    struct heap *heap = pfa_heap;
    if (LIKELY(heap) && size <= LARGEST_SMALL_SIZE)
        return allocate_after_renewal(heap, size, caller);
    if (LIKELY(heap) && size <= LARGEST_CLASS_SIZE) {
        struct tlab *tlab = &heap->tlabs[large_class_of(size)];
        void *chunk = tlab_take_granted(tlab);
        if (chunk) {
            large_revive(heap, tlab, chunk);
            count_rise(heap, tlab->chunk_size);
            return chunk;
        }
    }
    return allocate_any(size, 1, false, caller);
}

/* NULL leaves it to allocate_any. */
FAST_PATH void *allocate_quickly(size_t size, size_t alignment)
{
    if (UNLIKELY(size > LARGEST_SMALL_SIZE || alignment > UNIT_SIZE))
        return NULL;
    return allocate_small(align_up(GREATER(size, 1), alignment));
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
