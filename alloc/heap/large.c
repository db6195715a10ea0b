/* Finds memory for large and huge chunks, and resizes them. */
#include "alloc/heap/large.h"

#include "alloc/heap/count.h"
#include "alloc/heap/registry.h"
#include "alloc/heap/slab_cache.h"
#include "alloc/heap/upkeep.h"
#include "alloc/pages/density.h"
#include "alloc/pages/purge.h"

#include <string.h>

/* What the large tlabs of one thread may hold, and those of a crowd together. */
#define MOST_RECENT_BYTES (LARGEST_CLASS_SIZE + 64 * KIB)
#define RECENT_BYTES_OF_ALL_THREADS (32 * MIB)

_Atomic bool pfa_maps_huge_chunks = true;
_Atomic size_t pfa_huge_chunks, pfa_huge_bytes;

/* Arrays that all start on a page compete for one cache set when they are read in step. So each
 * starts some lines into its span. An odd stride visits every line of a page in turn. */
static size_t next_lead(size_t alignment)
{
    enum { STRIDE = 37 * CACHE_LINE };
    static _Atomic size_t count;
    STORE(count, LOAD(count) + 1);
    return align_down(LOAD(count) * STRIDE % LARGE_LEAD, alignment);
}

static size_t usable_for(size_t size)
{
    return size <= LARGEST_CLASS_SIZE ? chunk_size_of(large_class_of(size))
                                      : align_up(size + LARGE_LEAD, UNIT_SIZE) - LARGE_LEAD;
}

static size_t huge_usable_for(size_t size)
{
    return align_up(size + LARGE_LEAD, GREATER(UNIT_SIZE, pfa_os_page_size())) - LARGE_LEAD;
}

static unsigned class_for(size_t usable)
{
    return usable <= LARGEST_CLASS_SIZE ? large_class_of(usable) : NO_CLASS;
}

static bool is_huge(size_t size)
{
    return size > LARGEST_SEGMENT_CHUNK && LOAD(pfa_maps_huge_chunks);
}

static struct slab *allocate_huge(struct rack *rack, size_t size, size_t alignment, bool is_zeroed)
{
    size_t usable = huge_usable_for(size), bytes = usable + LARGE_LEAD;
    char *mapping = pfa_os_map(bytes, GREATER(alignment, HUGE_PAGE_SIZE));
    if (!mapping)
        return NULL;
    /* A huge calloc is often a sparse table, and is left to the system's setting. Others tend to be
     * filled from one end. */
    if (!is_zeroed)
        pfa_os_use_huge_pages(mapping, bytes, true);
    struct slab *slab = pfa_slab_map_prepare(mapping, UNIT_SIZE)
                            ? pfa_slab_create(NULL, mapping + next_lead(alignment), usable,
                                              NO_CLASS, rack_number(rack))
                            : NULL;
    if (!slab) {
        pfa_os_unmap(mapping, bytes);
        return NULL;
    }
    pfa_huge_chunks++;
    pfa_huge_bytes += usable;
    return slab;
}

static struct slab *take_cached(struct rack *rack, unsigned size_class, size_t alignment)
{
    lock_acquire(&rack->lock);
    const struct slab *cached = rack->shelves[size_class].cached;
    struct slab *slab = cached && (uintptr_t)LOAD(cached->previous->start) % alignment == 0
                            ? slab_cache_take(rack, size_class)
                            : NULL;
    if (!slab)
        slab_cache_note_miss(rack, chunk_size_of(size_class));
    lock_release(&rack->lock);
    return slab;
}

static struct slab *allocate_span(struct rack *rack, size_t size, size_t alignment, bool is_zeroed)
{
    size_t usable = usable_for(size), units = (usable + LARGE_LEAD) / UNIT_SIZE;
    size_t alignment_units = GREATER(alignment / UNIT_SIZE, 1);
    unsigned size_class = class_for(usable);
    struct slab *slab = size_class != NO_CLASS ? take_cached(rack, size_class, alignment) : NULL;
    struct span span = { .dirty_to = units * UNIT_SIZE };
    if (!slab) {
        size_t lead = next_lead(alignment);
        span = pfa_slab_cache_reuse_span(rack, units, alignment_units);
        if (!span.start)
            span = pfa_span_take_by_density(units, alignment_units, GREATER(size, 1), lead);
        if (span.start && !(slab = pfa_slab_create(span.segment, span.start + lead, usable,
                                                   size_class, rack_number(rack))))
            pfa_span_give(span.segment, span.start, units);
    }
    if (!slab)
        return NULL;
    rack->large_out_bytes += usable;
    size_t dirty_to = LESSER(span.dirty_to, size + (uintptr_t)LOAD(slab->start) % LARGE_LEAD);
    if (is_zeroed && span.dirty_from < dirty_to)
        memset(slab_span(slab) + span.dirty_from, 0, dirty_to - span.dirty_from);
    return slab;
}

void *pfa_large_allocate(struct heap *heap, size_t size, size_t alignment, bool is_zeroed)
{
    struct slab *slab = is_huge(size) || alignment > HUGE_PAGE_SIZE
                            ? allocate_huge(heap->rack, size, alignment, is_zeroed)
                            : allocate_span(heap->rack, size, alignment, is_zeroed);
    if (!slab)
        return NULL;
    /* In hand before it is live, so that a scan for leaks always finds a pointer to it. */
    void *chunk = LOAD(slab->start);
    CLEAR_BITS(slab->free[0], chunk_bit(0));
    return chunk;
}

void pfa_large_release(struct rack *rack, struct slab *slab)
{
    if (!LOAD(slab->segment)) {
        pfa_huge_chunks--;
        pfa_huge_bytes -= slab_chunk_size(slab);
        pfa_slab_destroy(slab);
        return;
    }
    rack->large_out_bytes -= slab_chunk_size(slab);
    slab->next = NULL;
    lock_acquire(&rack->lock);
    STORE(slab->rack, (uint8_t)rack_number(rack));
    pfa_rack_unlock_and_destroy(rack, slab_cache_put(rack, slab) ? NULL : slab);
}

void pfa_large_free(struct heap *heap, struct slab *slab)
{
    SET_BITS(slab->free[0], chunk_bit(0));
    STORE(slab->grown.first_birth, 0);
    count_fall(heap, slab_chunk_size(slab));
    unsigned size_class = LOAD(slab->size_class);
    if (heap && size_class != NO_CLASS) {
        struct tlab *tlab = &heap->tlabs[size_class];
        size_t bytes = heap->recent_large_bytes + tlab->chunk_size;
        if (!is_full(LOAD(tlab->top)) && bytes <= MOST_RECENT_BYTES &&
            bytes * LOAD(pfa_attached_heaps) <= RECENT_BYTES_OF_ALL_THREADS) {
            heap->recent_large_bytes = bytes;
            tlab_push(tlab, LOAD(tlab->top), LOAD(slab->start));
            return;
        }
    }
    if (heap)
        upkeep_note_overflow(heap);
    pfa_large_release(heap ? heap->rack : &pfa_racks[LOAD(slab->rack)], slab);
}

/* To a walker the old chunk ends and a new one begins, so it never pairs the one's size with the
 * other's header. Each release pairs with its acquire. */
static void change_geometry(struct slab *slab, char *start, size_t usable, unsigned size_class)
{
    uint32_t generation = LOAD(slab->generation);
    STORE_RELEASE(slab->generation, generation + 1);
    STORE_RELEASE(slab->start, start);
    STORE_RELEASE(slab->chunk_size, usable);
    STORE_RELEASE(slab->size_class, (uint8_t)size_class);
    STORE_RELEASE(slab->generation, generation + 2);
}

/* The kernel picks the new place: one of our own would need the address space twice over. */
static bool resize_huge(struct slab *slab, size_t usable)
{
    void *room_in_map = pfa_slab_map_reserve();
    if (!room_in_map)
        return false;
    char *start = LOAD(slab->start), *mapping = slab_span(slab);
    /* The old address may be another thread's as soon as the pages have left it. */
    pfa_slab_map_set(start, 1, NULL, 0);
    char *moved = pfa_os_resize(mapping, slab_bytes(slab), usable + LARGE_LEAD);
    if (moved) {
        pfa_huge_bytes += usable - slab_chunk_size(slab);
        start = moved + (start - mapping);
        change_geometry(slab, start, usable, NO_CLASS);
    }
    pfa_slab_map_prepare_with(room_in_map, start);
    pfa_slab_map_set(start, 1, slab, 0);
    return moved != NULL;
}

static bool resize_span(struct slab *slab, size_t usable)
{
    char *span = slab_span(slab);
    size_t old_bytes = slab_bytes(slab), bytes = usable + LARGE_LEAD;
    if (bytes > old_bytes &&
        !pfa_span_extend(slab->segment, span + old_bytes, (bytes - old_bytes) / UNIT_SIZE))
        return false;
    change_geometry(slab, LOAD(slab->start), usable, class_for(usable));
    pfa_racks[LOAD(slab->rack)].large_out_bytes += bytes - old_bytes;
    if (bytes < old_bytes) {
        pfa_span_give(slab->segment, span + bytes, (old_bytes - bytes) / UNIT_SIZE);
        pfa_purge_excess(old_bytes - bytes);
    }
    return true;
}

bool pfa_large_resize(struct slab *slab, size_t size)
{
    if (slab->segment)
        return !is_huge(size) && resize_span(slab, usable_for(size));
    /* A much smaller chunk is copied into a segment, or such chunks would use up the mappings. */
    if (size < LARGEST_SEGMENT_CHUNK / 2)
        return false;
    /* Growth gets slack. The kernel aligns a mapping for huge pages if it is a multiple of one. */
    size_t with_slack = align_up(SIZE_OF_CLASS(class_of(size + LARGE_LEAD)), HUGE_PAGE_SIZE);
    return (size > slab_chunk_size(slab) && resize_huge(slab, with_slack - LARGE_LEAD)) ||
           resize_huge(slab, huge_usable_for(size));
}
