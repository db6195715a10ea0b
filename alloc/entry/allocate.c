/* The slow paths of malloc. */
#include "alloc/entry/slow_paths.h"

#include "alloc/base/sparse.h"
#include "alloc/heap/count.h"
#include "alloc/heap/large.h"
#include "alloc/heap/upkeep.h"

#include <errno.h>

/* Debits a chunk that is too large for a class, and returns whether it is to be sampled. */
static bool countdown_expires(struct countdown *countdown, size_t size)
{
    if (!countdown->is_drawn)
        pfa_profiler_draw_gap(countdown, 0);
    if (size <= countdown->bytes_until_sample) {
        countdown->bytes_until_sample -= size;
        return false;
    }
    countdown->is_drawn = false;
    return true;
}

/* A rate of 0 says that the chunk is not to be sampled. */
static void sample_or_unmark(struct slab *slab, const struct allocation *allocation, float rate)
{
    size_t index = position_in(slab, allocation->chunk).index;
    bool is_marked = is_marked_or_free(slab, index);
    /* A second free has put it in the tlab while its slab had it. */
    if (UNLIKELY(available_in(slab, index / CHUNKS_PER_WORD) & chunk_bit(index)))
        pfa_keys_refuse(allocation->chunk);
    if (rate != 0) {
        struct chunk_header *header = is_marked ? pfa_header_find(slab, index) : NULL;
        if (!header) {
            struct rack *rack = lock_rack_of(slab);
            header = pfa_header_mark(&rack->spares, slab, index);
            lock_release(&rack->lock);
        }
        struct scratch_watch *watch = watch_of_slab(pfa_heap, slab);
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
    follow_sampling_epoch(heap);
    if (size_class == NO_CLASS) {
        bool is_due = countdown_expires(&heap->countdown, allocation.usable_size);
        sample_or_unmark(slab, &allocation, is_due ? heap->countdown.rate : 0);
    } else {
        struct tlab *tlab = &heap->tlabs[size_class];
        sample_or_unmark(slab, &allocation, pfa_tlab_debit(heap, tlab) ? tlab->countdown.rate : 0);
    }
    count_rise(heap);
}

FAST_PATH struct obtained obtain_small(struct heap *heap, struct tlab *tlab)
{
    void *chunk = tlab_take_or_refuse(tlab);
    return chunk ? (struct obtained){ chunk, false } : pfa_tlab_refill(heap, tlab);
}

static void *obtain_large(struct heap *heap, size_t size, size_t alignment, size_t zeroed_bytes)
{
    if (size <= LARGEST_CLASS_SIZE) {
        struct tlab *tlab = &heap->tlabs[large_class_of(size)];
        void *recent = LOAD(LOAD(tlab->top)[-1]);
        if (recent && alignment <= HUGE_PAGE_SIZE && (uintptr_t)recent % alignment == 0)
            return clear_block(tlab_take_or_refuse(tlab), LESSER(zeroed_bytes, tlab->chunk_size));
        pfa_tlab_note_miss(heap, tlab);
    }
    return pfa_large_allocate(heap, size, alignment, zeroed_bytes);
}

static void *try_to_obtain(size_t size, size_t alignment, bool is_zeroed)
{
    struct heap *heap = pfa_heap ? pfa_heap : pfa_heap_attach();
    if (!heap)
        return NULL;
    upkeep_tick(heap);
    size_t zeroed_bytes = pfa_heap_is_prepared_for_scan ? SIZE_MAX : is_zeroed ? size : 0;
    size = padded(size);
    /* The class of a multiple of the alignment is such a multiple too. */
    size_t rounded = align_up(GREATER(size, 1), alignment);
    if (rounded > LARGEST_SMALL_SIZE || alignment > UNIT_SIZE)
        return obtain_large(heap, size, alignment, zeroed_bytes);
    struct tlab *tlab = tlab_at(heap, tlab_offset_for(rounded));
    struct obtained small = obtain_small(heap, tlab);
    if (small.chunk && zeroed_bytes != 0 && !small.is_zero)
        clear_block(small.chunk, LESSER(zeroed_bytes, tlab->chunk_size));
    return small.chunk;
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

/* What the fast paths do, for a thread that has turned them off to look for a chunk to guard. NULL
 * leaves it to pfa_obtain. */
static void *take_granted(size_t size, size_t alignment)
{
    bool may_take = pfa_heap && !pfa_heap_is_prepared_for_scan && size <= LARGEST_SMALL_SIZE &&
                    alignment <= MINIMUM_ALIGNMENT;
    if (!may_take)
        return NULL;
    follow_sampling_epoch(pfa_heap);
    return tlab_take_granted(tlab_at(pfa_heap, tlab_offset_for(size)));
}

static void *offer_or_fail(void *chunk, size_t size, const void *caller)
{
    if (chunk)
        pfa_offer(chunk, size, caller);
    else
        errno = ENOMEM;
    return chunk;
}

static SLOW_PATH void *allocate_any(size_t size, size_t alignment, bool is_zeroed,
                                    const void *caller)
{
    if (guards_are_on()) {
        void *chunk = pfa_guard_allocate(size, alignment, caller);
        if (chunk)
            return offer_or_fail(chunk, size, caller);
        if ((chunk = take_granted(size, alignment)))
            return is_zeroed ? clear_block(chunk, size) : chunk;
    }
    return offer_or_fail(pfa_obtain(size, alignment, is_zeroed), size, caller);
}

/* The tlab has run out of grants, or of chunks. */
static SLOW_PATH void *allocate_after_renewal(struct heap *heap, size_t size, const void *caller)
{
    if (guards_are_on() && guard_begins_looking())
        return allocate_any(size, 1, false, caller);
    struct tlab *tlab = tlab_at(heap, tlab_offset_for(size));
    upkeep_tick(heap);
    void *chunk = obtain_small(heap, tlab).chunk;
    if (UNLIKELY(!chunk))
        return allocate_any(size, 1, false, caller);
    if (tlab->grants != 0) {
        tlab->grants--;
    } else {
        bool may_be_marked = tlab->is_recording, is_due = pfa_tlab_debit(heap, tlab);
        if (is_due || may_be_marked)
            sample_or_unmark(slab_of(chunk),
                             &(struct allocation){ chunk, size, tlab->chunk_size, caller },
                             is_due ? tlab->countdown.rate : 0);
    }
    count_rise(heap);
    return chunk;
}

void *pfa_allocate(size_t size, const void *caller)
{
    struct heap *heap = pfa_heap;
    if (!may_spend_grants() || size > LARGEST_CLASS_SIZE)
        return allocate_any(size, 1, false, caller);
    if (size <= LARGEST_SMALL_SIZE)
        return allocate_after_renewal(heap, size, caller);
    void *chunk = tlab_take_granted(&heap->tlabs[large_class_of(size)]);
    return chunk ? chunk : allocate_any(size, 1, false, caller);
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
    return LIKELY(chunk) ? clear_block(chunk, size) : allocate_any(size, alignment, true, caller);
}
