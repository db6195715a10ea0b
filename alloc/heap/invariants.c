/* The invariants of heaps, slabs and segments. */
#include "alloc/heap/invariants.h"

#include "alloc/slab/chunk_header.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition)     \
    do {                       \
        if (!(condition))      \
            return #condition; \
    } while (0)

/* `in_region` is how many of its chunks the heap's bump region holds. */
static const char *check_slab(const struct heap *heap, struct slab *slab, enum slab_state state,
                              size_t in_region)
{
    REQUIRE(slab->generation % 2 == 1);
    REQUIRE(slab_of(slab->start) == slab);
    if (slab_is_large(slab)) {
        REQUIRE(state == SLAB_CACHED && !slab->owner && slab->free[0] & ~slab->sampled[0] & 1);
        return NULL;
    }
    REQUIRE(slab->owner == heap && slab->state == state);
    /* Read first: a remote free sets its bits before it counts them. */
    size_t outstanding = slab_outstanding(slab), capacity = slab_class(slab)->capacity, taken = 0;
    for (size_t first = 0; first < capacity; first += CHUNKS_PER_WORD) {
        size_t word = first / CHUNKS_PER_WORD;
        uint64_t chunks = bitmap_span(first, capacity), sampled = slab->sampled[word] & chunks;
        taken += count_bits((~slab->free[word] | sampled) & ~slab->remote[word] & chunks);
        /* A fork may have cut a sample short, which leaves its chunk taken for good. */
        for (uint64_t rest = chunks & ~sampled; rest && slab->header_table[word];
             rest &= rest - 1) {
            const struct chunk_header *header = pfa_header_find(slab, first + lowest_bit(rest));
            REQUIRE(!header || header->birth == 0);
        }
    }
    REQUIRE(in_region <= taken && taken <= outstanding && outstanding <= capacity + 1);
    REQUIRE(state != SLAB_CACHED || outstanding == 0);
    REQUIRE(state != SLAB_PARTIAL || outstanding <= slab_class(slab)->reusable);
    return NULL;
}

/* Adds the slabs' number to `count` and their size to `bytes`. */
static const char *check_list(const struct heap *heap, struct slab *first, enum slab_state state,
                              size_t *count, size_t *bytes)
{
    for (struct slab *slab = first; slab; slab = slab->next == first ? NULL : slab->next) {
        REQUIRE(slab->next->previous == slab);
        const char *broken = check_slab(heap, slab, state, 0);
        if (broken)
            return broken;
        *count += 1;
        *bytes += slab_bytes(slab);
    }
    return NULL;
}

static const char *check_locked_heap(struct heap *heap)
{
    size_t count = 0, bytes = 0, cached_bytes = 0;
    const char *broken = check_list(heap, heap->full, SLAB_FULL, &count, &bytes);
    for (size_t i = 0; i < CLASSES && !broken; i++)
        broken = check_list(heap, heap->cached[i], SLAB_CACHED, &count, &cached_bytes);
    REQUIRE(broken || cached_bytes == heap->cached_bytes);
    for (size_t i = 0; i < SMALL_CLASSES && !broken; i++) {
        const struct chunk_set *region = &heap->tlabs[i].region;
        count = 0;
        broken = check_list(heap, heap->partial[i], SLAB_PARTIAL, &count, &bytes);
        REQUIRE(broken || count == heap->partial_count[i]);
        REQUIRE(region->slab || region->mask == 0);
        if (!broken && region->slab)
            broken = check_slab(heap, region->slab, SLAB_CURRENT, count_bits(region->mask));
    }
    return broken;
}

const char *pfa_check_heap(struct heap *heap)
{
    lock_acquire(heap_lock(heap));
    const char *broken = check_locked_heap(heap);
    lock_release(heap_lock(heap));
    return broken;
}

static const char *check_locked_segments(void)
{
    size_t free_units = 0, dirty_units = 0, binned_units = 0;
    for (const struct segment *segment = pfa_segments.all; segment; segment = segment->next) {
        size_t end = segment->units;
        for (size_t from = 0, to; (from = bitmap_find(segment->free, from, end, true)) < end;
             from = to) {
            to = bitmap_find(segment->free, from, end, false);
            const struct run *run = &segment->runs[from];
            REQUIRE(run->units == to - from && segment->runs[to - 1].units == run->units);
            REQUIRE(run->dirty_units == bitmap_count(segment->dirty, from, to));
            REQUIRE(!slab_of(segment->start + from * UNIT_SIZE));
            free_units += run->units;
            dirty_units += run->dirty_units;
        }
    }
    for (size_t kind = 0; kind < RUN_KINDS; kind++) {
        for (size_t bin = 0; bin < RUN_BINS; bin++) {
            const struct run *run = pfa_segments.bins[kind][bin];
            REQUIRE((pfa_segments.filled_bins[kind] >> bin & 1) == (run != NULL));
            for (; run; run = run->next)
                binned_units += run->units;
        }
    }
    size_t mapped_units =
        pfa_segments.mapped_units[RUN_SMALL_PAGES] + pfa_segments.mapped_units[RUN_HUGE_PAGES];
    REQUIRE(free_units == mapped_units - pfa_segments.used_units && free_units == binned_units);
    REQUIRE(dirty_units == pfa_segments.dirty_units);
    return NULL;
}

const char *pfa_check_segments(void)
{
    lock_acquire(&pfa_segments.lock);
    const char *broken = check_locked_segments();
    lock_release(&pfa_segments.lock);
    return broken;
}

void pfa_check_or_abort(struct heap *heap)
{
    /* Rarer as the heap grows, which keeps the total cost in proportion to the work done. */
    static THREAD_LOCAL size_t calls;
    if (++calls * MIB < heap->filled_bytes)
        return;
    calls = 0;
    const char *broken = pfa_check_heap(heap);
    if (!broken && !(broken = pfa_check_segments()))
        return;
    const char *const pieces[] = { "profalloc: broken invariant: ", broken, "\n" };
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        (void)!write(STDERR_FILENO, pieces[i], strlen(pieces[i]));
    abort();
}
