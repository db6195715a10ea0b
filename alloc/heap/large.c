/* Finds memory for large and huge chunks, and resizes them. */
#include "alloc/heap/large.h"

#include "alloc/base/sparse.h"
#include "alloc/heap/count.h"
#include "alloc/heap/slab_cache.h"
#include "alloc/pages/purge.h"
#include "alloc/pages/release.h"

_Atomic bool pfa_maps_huge_chunks = true;
_Atomic size_t pfa_huge_chunks, pfa_huge_bytes;

/* The size of the last huge chunk that was freed, until one like it is asked for. */
static _Atomic size_t last_huge_freed;

static struct density density;

_Atomic bool pfa_watches_all_chunks;
/* How many chunks of each class have been freed since the last that had advice. */
static _Atomic unsigned watched_frees[CLASSES - SMALL_CLASSES];

/* Looking for advice takes a system call, which is too much for a scratch buffer. glibc stops
 * unmapping blocks of a size after the first, so that a program cannot count on more. */
enum { FREES_WATCHED = 256 };

static bool is_worth_watching(const struct slab *slab)
{
    unsigned size_class = LOAD(slab->size_class);
    return LOAD(slab->segment) && (size_class == NO_CLASS || LOAD(pfa_watches_all_chunks) ||
                                   LOAD(watched_frees[size_class - SMALL_CLASSES]) < FREES_WATCHED);
}

/* Arrays that all start on a page compete for one cache set when they are read in step. So each
 * starts some lines into its span. An odd stride visits every line of a page in turn. */
static size_t next_lead(size_t alignment)
{
    enum { STRIDE = 37 * CACHE_LINE };
    static _Atomic size_t count;
    STORE(count, LOAD(count) + 1);
    return align_down(LOAD(count) * STRIDE % LARGE_LEAD, alignment);
}

/* A huge chunk's mapping is whole pages, and one of its size may be put in a segment instead. */
static size_t usable_for(size_t size)
{
    if (size <= LARGEST_CLASS_SIZE)
        return chunk_size_of(large_class_of(size));
    size_t grain = size > LARGEST_SEGMENT_CHUNK ? pfa_os_page_size() : 0;
    return align_up(size + LARGE_LEAD, GREATER(grain, UNIT_SIZE)) - LARGE_LEAD;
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

static struct slab *allocate_huge(struct rack *rack, size_t size, size_t alignment)
{
    size_t usable = huge_usable_for(size), bytes = usable + LARGE_LEAD;
    struct span span = { .start = pfa_os_map(bytes, GREATER(alignment, UNIT_SIZE)) };
    if (!span.start)
        return NULL;
    struct slab *slab =
        pfa_slab_map_prepare(span.start, UNIT_SIZE)
            ? pfa_slab_create(&span, next_lead(alignment), usable, NO_CLASS, rack_number(rack))
            : NULL;
    if (!slab) {
        pfa_os_unmap(span.start, bytes);
        return NULL;
    }
    pfa_huge_chunks++;
    pfa_huge_bytes += usable;
    return slab;
}

/* A huge temporary in a loop is worth a segment, where it stays resident between its uses. */
static bool follows_its_like(size_t size)
{
    size_t last = LOAD(last_huge_freed);
    return size >= last / 2 && size <= last + last / 2 && size <= pfa_idle_bound() &&
           atomic_exchange(&last_huge_freed, 0) != 0;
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

static struct slab *make_in_span(struct rack *rack, const struct span *span, size_t usable,
                                 size_t alignment)
{
    struct slab *slab =
        pfa_slab_create(span, next_lead(alignment), usable, class_for(usable), rack_number(rack));
    if (!slab)
        pfa_span_give(span->segment, span->start, (usable + LARGE_LEAD) / UNIT_SIZE);
    return slab;
}

/* `span` gets the part that may not be zeros. */
static struct slab *find_slab(struct rack *rack, size_t size, size_t alignment, bool is_zeroed,
                              struct span *span)
{
    if (alignment > HUGE_PAGE_SIZE)
        return allocate_huge(rack, size, alignment);
    size_t usable = usable_for(size);
    struct slab *slab =
        usable <= LARGEST_CLASS_SIZE ? take_cached(rack, class_for(usable), alignment) : NULL;
    if (slab) {
        span->dirty_to = usable + LARGE_LEAD;
        return slab;
    }
    struct span_need need = { (usable + LARGE_LEAD) / UNIT_SIZE, GREATER(alignment / UNIT_SIZE, 1),
                              0 };
    /* A huge one would take a long run for little gain, if few of its units are dirty. */
    bool may_reuse = !is_huge(size) || LOAD(pfa_segments.dirty_units) >= need.units / 2;
    if (may_reuse)
        *span = pfa_slab_cache_reuse_span(rack, need);
    if (!span->start && is_huge(size) && !follows_its_like(size))
        return allocate_huge(rack, size, alignment);
    /* calloc is how a program asks for a table that it may never fill. */
    if (!span->start)
        *span = is_zeroed ? pfa_span_take(need) : pfa_density_take_span(&density, need, size);
    if (!span->start)
        return NULL;
    pfa_purge_holes(need.units - (span->dirty_to - span->dirty_from) / UNIT_SIZE);
    return make_in_span(rack, span, usable, alignment);
}

void *pfa_large_allocate(struct heap *heap, size_t size, size_t alignment, size_t zeroed_bytes)
{
    struct span span = { 0 };
    struct slab *slab = find_slab(heap->rack, size, alignment, zeroed_bytes != 0, &span);
    if (!slab)
        return NULL;
    size_t usable = slab_chunk_size(slab);
    char *chunk = LOAD(slab->start), *dirty = GREATER(slab_span(slab) + span.dirty_from, chunk);
    char *end = LESSER(slab_span(slab) + span.dirty_to, chunk + LESSER(zeroed_bytes, usable));
    if (dirty < end)
        pfa_clear_sparsely(dirty, (size_t)(end - dirty));
    if (LOAD(slab->segment))
        heap->rack->large_out_bytes += usable;
    count_change(heap, (int64_t)usable);
    slab->is_watched = is_worth_watching(slab);
    /* In hand before it is live, so that a scan for leaks always finds a pointer to it. */
    KEEP_IN_SIGHT(chunk);
    CLEAR_BITS(slab->free[0], chunk_bit(0));
    pfa_slab_redivert(slab, 0);
    return chunk;
}

void pfa_large_return(struct rack *rack, void *chunk)
{
    struct slab *slab = slab_of(chunk);
    if (UNLIKELY(!slab || chunk != LOAD(slab->start) || !slab_is_large(slab) ||
                 is_marked_or_free(slab, 0)))
        pfa_profiler_report_misuse("free", chunk, MISUSE_ALREADY_FREE);
    SET_BITS(slab->free[0], chunk_bit(0));
    KEEP_IN_SIGHT(chunk);
    pfa_slab_redivert(slab, 0);
    size_t usable = slab_chunk_size(slab);
    if (!LOAD(slab->segment)) {
        pfa_huge_chunks--;
        pfa_huge_bytes -= usable;
        STORE(last_huge_freed, usable);
        pfa_slab_destroy(slab);
        return;
    }
    pfa_density_note_end(&density, slab_span(slab));
    rack->large_out_bytes -= usable;
    slab->next = NULL;
    lock_acquire(&rack->lock);
    STORE(slab->rack, (uint8_t)rack_number(rack));
    pfa_rack_unlock_and_destroy(rack, slab_cache_put(rack, slab) ? NULL : slab);
}

void pfa_large_end_advice(struct slab *slab)
{
    if (!slab->is_watched)
        return;
    unsigned size_class = LOAD(slab->size_class);
    bool had_advice = pfa_purge_advice(slab_span(slab), slab_bytes(slab));
    if (size_class != NO_CLASS) {
        _Atomic unsigned *frees = &watched_frees[size_class - SMALL_CLASSES];
        STORE(*frees, had_advice ? 0 : LESSER(LOAD(*frees) + 1, FREES_WATCHED));
    }
    slab->is_watched = is_worth_watching(slab);
}

size_t pfa_large_free(struct heap *heap, struct slab *slab, void *chunk)
{
    unsigned size_class = LOAD(slab->size_class);
    size_t usable = slab_chunk_size(slab);
    STORE(slab->grown.first_birth, 0);
    struct tlab *tlab = heap && size_class != NO_CLASS ? &heap->tlabs[size_class] : NULL;
    if (tlab && !tlab_is_full(tlab)) {
        pfa_slab_redivert(slab, 0);
        tlab_push(tlab, LOAD(tlab->top), chunk);
        count_trade(heap, tlab, 0);
        return 0;
    }
    count_change(heap, -(int64_t)usable);
    pfa_large_return(heap ? heap->rack : &pfa_racks[LOAD(slab->rack)], chunk);
    return usable;
}

/* To a walker the old chunk ends and a new one begins, so a view of the one does not get the
 * other's header. One that stays in place exists throughout, or a scan for leaks that stopped the
 * thread here would not search it. Each release pairs with the walker's acquire. */
static void change_geometry(struct slab *slab, char *start, size_t usable, unsigned size_class)
{
    uint32_t generation = LOAD(slab->generation);
    if (start != LOAD(slab->start))
        STORE_RELEASE(slab->generation, generation + 1);
    STORE_RELEASE(slab->start, start);
    STORE_RELEASE(slab->chunk_size, usable);
    STORE_RELEASE(slab->size_class, (uint8_t)size_class);
    STORE_RELEASE(slab->generation, generation + 2);
}

/* The kernel picks the new place: one of our own would need the address space twice over. */
static bool resize_huge(struct slab *slab, size_t usable)
{
    struct leaf *room_in_map = pfa_slab_map_reserve();
    if (!room_in_map)
        return false;
    char *start = LOAD(slab->start), *mapping = slab_span(slab);
    /* The old address may be another thread's as soon as the pages have left it. */
    pfa_slab_map_set(start, 1, NULL, 0);
    char *moved = pfa_resize_mapping(mapping, slab_bytes(slab), usable + LARGE_LEAD);
    if (moved) {
        pfa_huge_bytes += usable - slab_chunk_size(slab);
        start = moved + (start - mapping);
        change_geometry(slab, start, usable, NO_CLASS);
    }
    pfa_slab_map_prepare_with(room_in_map, start);
    pfa_slab_enter_large(slab);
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
    slab->is_watched |= is_worth_watching(slab);
    pfa_slab_enter_large(slab);
    pfa_racks[LOAD(slab->rack)].large_out_bytes += bytes - old_bytes;
    if (bytes < old_bytes) {
        if (slab->is_watched)
            pfa_purge_advice(span + bytes, old_bytes - bytes);
        pfa_span_give(slab->segment, span + bytes, (old_bytes - bytes) / UNIT_SIZE);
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
    /* Growth gets slack. The kernel moves page tables whole if a mapping is a multiple of 2 MiB. */
    size_t with_slack = align_up(SIZE_OF_CLASS(class_of(size + LARGE_LEAD)), HUGE_PAGE_SIZE);
    return (size > slab_chunk_size(slab) && resize_huge(slab, with_slack - LARGE_LEAD)) ||
           resize_huge(slab, huge_usable_for(size));
}
