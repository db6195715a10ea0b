/* Refills bump regions, and cuts them where a sample falls. */
#include "alloc/heap/tlab.h"

#include "alloc/heap/refill.h"
#include "alloc/slab/chunk_header.h"

/* An empty slab comes into play a word at a time, so that a small heap stays small enough
 * for the processor's caches. A big one would gain nothing. */
#define SMALL_HEAP (4 * MIB)
enum { REUSABLE_PER_WORD = CHUNKS_PER_WORD * 13 / 16 };

THREAD_LOCAL uintptr_t pfa_tlabs_offset;

/* Whether the words in play have enough free chunks for another pass. */
static bool is_worth_another_pass(const struct tlab *tlab, const struct slab *slab)
{
    const struct size_class *class = slab_class(slab);
    return slab_outstanding(slab) <=
           (tlab->words < class->words ? tlab->words * REUSABLE_PER_WORD : class->reusable);
}

/* At the end of the words in play: starts over, brings more into play, or takes another slab. */
static struct finding wrap_around(struct heap *heap, unsigned size_class)
{
    const struct size_class *class = &pfa_size_classes[size_class];
    struct tlab *tlab = &heap->tlabs[size_class];
    struct slab *slab = LOAD(tlab->region.slab);
    if (slab && is_worth_another_pass(tlab, slab)) {
        if (LOAD(slab->wake_at) != slab->collected_at) {
            lock_acquire(heap_lock(heap));
            pfa_slab_collect(slab);
            lock_release(heap_lock(heap));
        }
        return advance(tlab, slab, 0);
    }
    if (slab && tlab->words < class->words) {
        size_t first_new = tlab->words;
        tlab->words = (uint8_t)(first_new + 1);
        return advance(tlab, slab, first_new);
    }
    bool is_first = !slab || heap->filled_bytes < SMALL_HEAP;
    slab = pfa_heap_replace_slab(heap, size_class);
    if (!slab)
        return (struct finding){ 0 };
    tlab->chunk_size = class->chunk_size;
    tlab->capacity = class->region_capacity;
    tlab->words = is_first && slab_is_wholly_free(slab) ? 1 : class->words;
    return advance(tlab, slab, 0);
}

static void *take_sample(struct heap *heap, struct tlab *tlab, struct finding found, size_t size,
                         const void *caller)
{
    struct slab *slab = LOAD(tlab->region.slab);
    struct allocation allocation = { claim(tlab, slab, found, 1), size, tlab->chunk_size, caller };
    tlab->ends_at_sample = false;
    tlab->countdown.epoch = 0;
    size_t index = (size_t)LOAD(tlab->region.word) * CHUNKS_PER_WORD + lowest_bit(found.chunks);
    pfa_header_sample(heap_lock(heap), slab, index, &allocation, tlab->countdown.rate);
    return allocation.chunk;
}

void *pfa_tlab_refill(struct heap *heap, unsigned size_class, size_t size, const void *caller)
{
    upkeep_tick(heap);
    struct tlab *tlab = &heap->tlabs[size_class];
    struct slab *slab = LOAD(tlab->region.slab);
    struct finding found = slab ? find_in_slab(tlab, slab) : (struct finding){ 0 };
    if (found.count == 0 && (found = wrap_around(heap, size_class)).count == 0)
        return NULL;

    /* A sample that is already due stands even if the rate has changed: to drop it is a bias. */
    struct countdown *countdown = &tlab->countdown;
    if (!tlab->ends_at_sample && is_stale(countdown))
        pfa_profiler_draw_gap(countdown);
    if (countdown->bytes_until_sample < tlab->chunk_size)
        return take_sample(heap, tlab, found, size, caller);
    size_t count = LESSER(region_length(tlab, found), GREATER(heap->pace, 1));
    if (count * tlab->chunk_size > countdown->bytes_until_sample) {
        count = (uint32_t)countdown->bytes_until_sample / tlab->chunk_size;
        tlab->ends_at_sample = true;
    }
    countdown->bytes_until_sample -= count * tlab->chunk_size;
    return claim(tlab, LOAD(tlab->region.slab), found, count);
}

static void give_back(struct tlab *tlab)
{
    uint64_t mask = chunk_set_take(&tlab->region);
    if (mask == 0)
        return;
    struct slab *slab = LOAD(tlab->region.slab);
    size_t word = LOAD(tlab->region.word);
    uint64_t twice = mask & LOAD(slab->free[word]);
    if (twice)
        pfa_profiler_report_misuse("free",
                                   tlab->base + (size_t)lowest_bit(twice) * tlab->chunk_size, true);
    SET_BITS(slab->free[word], mask);
    STORE_RELEASE(slab->used, LOAD(slab->used) - count_bits(mask));
    tlab->countdown.bytes_until_sample += (uint64_t)count_bits(mask) * tlab->chunk_size;
    tlab->ends_at_sample = false;
    tlab->left_some = true;
}

void pfa_tlab_empty_all(struct heap *heap)
{
    for (struct tlab *tlab = heap->tlabs; tlab < heap->tlabs + SMALL_CLASSES; tlab++)
        give_back(tlab);
}

void pfa_tlab_reset_all(struct heap *heap)
{
    for (struct tlab *tlab = heap->tlabs; tlab < heap->tlabs + SMALL_CLASSES; tlab++) {
        give_back(tlab);
        tlab->ends_at_sample = tlab->left_some = false;
        tlab->countdown.epoch = 0;
    }
    heap->countdown.epoch = 0;
}
