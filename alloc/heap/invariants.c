/* The invariants of tlabs, racks, slabs and segments. */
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

static const char *check_slab(const struct rack *rack, struct slab *slab, enum slab_state state)
{
    REQUIRE(slab->generation % 2 == 1 && slab_of(slab->start) == slab);
    REQUIRE(slab->rack == rack_number(rack) && slab->state == state);
    if (slab_is_large(slab)) {
        REQUIRE(state == SLAB_CACHED && available_in(slab, 0) == 1);
        return NULL;
    }
    size_t capacity = slab_class(slab)->capacity, available = 0;
    for (size_t word = 0; word < slab_class(slab)->words; word++) {
        available += count_bits(available_in(slab, word));
        REQUIRE((slab->sampled[word] & ~slab->free[word]) == 0);
        uint64_t unmarked = bitmap_span(word * CHUNKS_PER_WORD, capacity) & ~slab->sampled[word];
        for (; unmarked && slab->header_table[word]; unmarked &= unmarked - 1) {
            const struct chunk_header *header =
                pfa_header_find(slab, word * CHUNKS_PER_WORD + lowest_bit(unmarked));
            REQUIRE(!header || header->birth == 0);
        }
    }
    REQUIRE((slab->gone_pages & ~slab->blank_pages) == 0);
    for (size_t index = 0, offset = 0; index < capacity; index++, offset += slab->chunk_size) {
        const char *chunk = slab->start + offset;
        bool is_blank = slab->blank_pages >> offset / SMALLEST_PAGE & 1;
        bool is_free = available_in(slab, index / CHUNKS_PER_WORD) & chunk_bit(index);
        bool is_diverted = entry_of(chunk)->diverted & granule_bit(chunk);
        REQUIRE(!is_blank || (is_free && is_diverted));
        REQUIRE(is_diverted || is_free || !is_marked_or_free(slab, index));
    }
    REQUIRE(available != 0 && (size_t)slab->used + available == capacity);
    REQUIRE(state != SLAB_CACHED || slab->used == 0);
    return NULL;
}

/* Adds the slabs' number to `count` and their size, or an idle one's stranded part, to `bytes`. */
static const char *check_list(const struct rack *rack, struct slab *first, enum slab_state state,
                              size_t *count, size_t *bytes)
{
    for (struct slab *slab = first; slab; slab = slab->next == first ? NULL : slab->next) {
        REQUIRE(slab->next->previous == slab);
        const char *broken = check_slab(rack, slab, state);
        if (broken)
            return broken;
        *count += 1;
        *bytes += state == SLAB_IDLE ? slab->stranded_bytes : slab_bytes(slab);
    }
    return NULL;
}

static const char *check_locked_rack(const struct rack *rack)
{
    size_t cached_bytes = 0, stranded_bytes = 0, ignored = 0;
    for (const struct shelf *shelf = rack->shelves; shelf < rack->shelves + CLASSES; shelf++) {
        size_t with_room = 0;
        const char *broken = check_list(rack, shelf->partial, SLAB_PARTIAL, &with_room, &ignored);
        if (broken ||
            (broken = check_list(rack, shelf->idle, SLAB_IDLE, &with_room, &stranded_bytes)) ||
            (broken = check_list(rack, shelf->cached, SLAB_CACHED, &ignored, &cached_bytes)))
            return broken;
        REQUIRE(with_room == shelf->with_room);
    }
    REQUIRE(stranded_bytes == rack->stranded_bytes);
    REQUIRE(cached_bytes == rack->cached_bytes && cached_bytes <= rack->reserved_cache);
    return NULL;
}

static const char *check_held(const struct tlab *tlab, const void *chunk)
{
    const struct slab *slab = slab_of(chunk);
    REQUIRE(slab && slab->size_class == tlab->size_class);
    REQUIRE(starts_chunk(tlab, (uintptr_t)chunk - entry_of(chunk)->slab_start));
    REQUIRE(tlab->is_recording || !is_marked_or_free(slab, position_in(slab, chunk).index));
    return NULL;
}

static const char *check_tlab(const struct tlab *tlab)
{
    const char *broken = NULL;
    size_t count = tlab_recent_count(tlab);
    REQUIRE(count <= tlab_capacity(tlab) && !*(tlab->top - count - 1));
    REQUIRE(tlab->grants >= 0 && (tlab->grants == 0 || !tlab->is_recording));
    for (size_t i = 1; i <= count && !broken; i++)
        broken = check_held(tlab, *(tlab->top - i));
    for (const char *chunk = tlab->next; chunk != tlab->end && !broken; chunk += tlab->chunk_size)
        broken = check_held(tlab, chunk);
    return broken;
}

const char *pfa_check_heap(struct heap *heap)
{
    lock_acquire(&heap->rack->lock);
    const char *broken = check_locked_rack(heap->rack);
    lock_release(&heap->rack->lock);
    for (size_t i = 0; i < CLASSES && !broken; i++)
        broken = check_tlab(&heap->tlabs[i]);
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
    if (++calls * MIB < LOAD(pfa_segments.used_units) * UNIT_SIZE ||
        !pfa_locks_look_free(RANK_RACK, RANK_SEGMENTS))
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
