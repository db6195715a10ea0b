/* Refills bump regions, and cuts them where a sample falls. */
#include "alloc/heap/tlab.h"

#include "alloc/chunk_header.h"
#include "alloc/heap/upkeep.h"

static inline uint64_t available_in(const struct slab *slab, size_t word)
{
    return LOAD(slab->free[word]) & ~LOAD(slab->sampled[word]);
}

/* Moves the region to the first word from `word` on that has free chunks, and returns those. */
static inline uint64_t advance(struct tlab *tlab, struct slab *slab, size_t word, size_t words)
{
    for (; word < words; word++) {
        uint64_t available = available_in(slab, word);
        if (available) {
            chunk_set_move(&tlab->region, slab, word);
            tlab->base = LOAD(slab->start) + word * CHUNKS_PER_WORD * tlab->chunk_size;
            return available;
        }
    }
    return 0;
}

/* At the end of the slab: starts it over if enough has been freed, or else takes another. */
static SLOW_PATH uint64_t wrap_around(struct heap *heap, unsigned size_class)
{
    const struct size_class *class = &pfa_size_classes[size_class];
    struct tlab *tlab = &heap->tlabs[size_class];
    struct slab *slab = LOAD(tlab->region.slab);
    if (!slab || slab_outstanding(slab) > class->reusable) {
        slab = pfa_heap_replace_slab(heap, size_class);
        if (!slab)
            return 0;
        tlab->chunk_size = class->chunk_size;
    } else if (LOAD(slab->wake_at) != slab->collected_at) {
        lock_acquire(heap_lock(heap));
        pfa_slab_collect(slab);
        lock_release(heap_lock(heap));
    }
    return advance(tlab, slab, 0, class->words);
}

static inline uint64_t find_chunks(struct heap *heap, unsigned size_class)
{
    struct tlab *tlab = &heap->tlabs[size_class];
    struct slab *slab = LOAD(tlab->region.slab);
    if (LIKELY(slab)) {
        size_t word = LOAD(tlab->region.word);
        uint64_t available = available_in(slab, word);
        /* Chunks that came straight back are still in the processor's cache. */
        if (tlab->left_some || count_bits(available) >= CHUNKS_PER_WORD / 2)
            return available;
        available = advance(tlab, slab, word + 1, pfa_size_classes[size_class].words);
        if (available)
            return available;
    }
    return wrap_around(heap, size_class);
}

static inline uint64_t lowest_bits(uint64_t word, size_t count)
{
    /* Fresh memory and hot loops leave the bits in one run. */
    uint64_t lowest = word & -word, run = (lowest << count) - lowest;
    if ((word & run) == run)
        return run;
    uint64_t rest = word;
    while (count-- != 0)
        rest &= rest - 1;
    return word ^ rest;
}

/* Takes `count` of the available chunks out of the slab, and returns their mask. */
static inline uint64_t claim(struct tlab *tlab, uint64_t available, size_t count, bool leaves_some)
{
    struct slab *slab = LOAD(tlab->region.slab);
    uint64_t mask = leaves_some ? lowest_bits(available, count) : available;
    tlab->left_some = leaves_some;
    STORE(slab->used, LOAD(slab->used) + (uint32_t)count);
    CLEAR_BITS(slab->free[LOAD(tlab->region.word)], mask);
    return mask;
}

static SLOW_PATH void *take_sample(struct heap *heap, struct tlab *tlab, uint64_t available,
                                   size_t size, const void *caller)
{
    size_t bit = lowest_bit(claim(tlab, available, 1, (available & (available - 1)) != 0));
    struct allocation allocation = { .chunk = tlab->base + bit * tlab->chunk_size,
                                     .requested_size = size,
                                     .usable_size = tlab->chunk_size,
                                     .caller = caller };
    tlab->ends_at_sample = false;
    tlab->countdown.epoch = 0;
    size_t index = (size_t)LOAD(tlab->region.word) * CHUNKS_PER_WORD + bit;
    pfa_header_sample(heap, LOAD(tlab->region.slab), index, &allocation, tlab->countdown.rate);
    return allocation.chunk;
}

void *pfa_tlab_refill(struct heap *heap, unsigned size_class, size_t size, const void *caller)
{
    upkeep_tick(heap);
    struct tlab *tlab = &heap->tlabs[size_class];
    uint64_t available = find_chunks(heap, size_class);
    if (UNLIKELY(!available))
        return NULL;
    /* Even if the rate has changed: dropping a sample that is already due would be a bias. */
    if (UNLIKELY(tlab->ends_at_sample))
        return take_sample(heap, tlab, available, size, caller);

    struct countdown *countdown = &tlab->countdown;
    if (UNLIKELY(countdown->epoch != LOAD(pfa_sampling_epoch)))
        pfa_profiler_draw_gap(countdown);
    size_t found = count_bits(available);
    size_t count = LESSER(found, pfa_size_classes[size_class].region_capacity);
    if (UNLIKELY(count * tlab->chunk_size > countdown->bytes_until_sample)) {
        if (countdown->bytes_until_sample < tlab->chunk_size)
            return take_sample(heap, tlab, available, size, caller);
        count = (uint32_t)countdown->bytes_until_sample / tlab->chunk_size;
        tlab->ends_at_sample = true;
    }
    countdown->bytes_until_sample -= count * tlab->chunk_size;

    uint64_t mask = claim(tlab, available, count, count < found);
    STORE_RELEASE(tlab->region.mask, mask & (mask - 1)); /* Pairs with the walker's acquire. */
    return tlab->base + (size_t)lowest_bit(mask) * tlab->chunk_size;
}

void pfa_tlab_reset_all(struct heap *heap)
{
    for (struct tlab *tlab = heap->tlabs; tlab < heap->tlabs + SMALL_CLASSES; tlab++) {
        uint64_t mask = chunk_set_take(&tlab->region);
        if (mask) {
            struct slab *slab = LOAD(tlab->region.slab);
            size_t word = LOAD(tlab->region.word);
            uint64_t twice = mask & LOAD(slab->free[word]);
            if (twice)
                pfa_profiler_report_misuse(
                    "free", tlab->base + (size_t)lowest_bit(twice) * tlab->chunk_size, true);
            SET_BITS(slab->free[word], mask);
            STORE_RELEASE(slab->used, LOAD(slab->used) - count_bits(mask));
        }
        tlab->ends_at_sample = tlab->left_some = false;
        tlab->countdown.epoch = 0;
    }
    heap->countdown.epoch = 0;
}
