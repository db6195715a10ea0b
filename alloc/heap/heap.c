/* Moves small slabs between their states, and between heaps. */
#include "alloc/heap/heap.h"

#include "alloc/heap/invariants.h"
#include "alloc/heap/remote_free.h"
#include "alloc/heap/slab_cache.h"
#include "alloc/heap/upkeep.h"
#include "alloc/pages/density.h"

/* A thread gets huge pages once it has filled this much, so that small programs and crowds of
 * small threads do not pay for memory that they never touch. */
#define HUGE_PAGE_THRESHOLD (1 * MIB)
/* Up to here, touching a chunk at all touches at least half of its pages. */
#define LARGEST_DENSE_CHUNK (8 * KIB)

/* A thread that only frees must not hoard slabs that others could fill. */
enum { MOST_PARTIAL_TO_ADOPT = 4 };

SPARSE_TABLE struct heap pfa_orphanage;
SPARSE_TABLE struct heap_lock pfa_heap_locks[HEAP_LOCKS + 1];
RANK_LOCKS(pfa_heap_locks[0].lock, HEAP_LOCKS + 1, sizeof *pfa_heap_locks, RANK_HEAP);
THREAD_LOCAL struct heap *pfa_heap;

/* The static functions run under the lock of each heap that they are given. */

static struct slab **list_for(struct heap *heap, const struct slab *slab, int count_change)
{
    if (LOAD(slab->state) == SLAB_FULL)
        return &heap->full;
    unsigned size_class = LOAD(slab->size_class);
    STORE(heap->partial_count[size_class],
          LOAD(heap->partial_count[size_class]) + (uint32_t)count_change);
    return &heap->partial[size_class];
}

static void enlist(struct heap *heap, struct slab *slab)
{
    slab_list_append(list_for(heap, slab, +1), slab);
}

static void delist(struct heap *heap, struct slab *slab)
{
    slab_list_remove(list_for(heap, slab, -1), slab);
}

static void transfer(struct heap *from, struct heap *to, struct slab *slab)
{
    delist(from, slab);
    slab->owner = to;
    enlist(to, slab);
}

/* Files a full or partial slab that is on no list. Each state is set before the count is read, so
 * a racing remote free is seen either here or by its own thread. Returns the slab if the caller
 * must destroy it, once it has dropped the lock. */
static struct slab *settle(struct heap *heap, struct slab *slab)
{
    if (LOAD(slab->state) == SLAB_FULL && slab_outstanding(slab) <= slab_class(slab)->reusable)
        slab_set_state(slab, SLAB_PARTIAL);
    if (LOAD(slab->state) == SLAB_FULL || slab_outstanding(slab) != 0) {
        enlist(heap, slab);
        return NULL;
    }
    slab_set_state(slab, SLAB_CACHED);
    if (slab_cache_put(heap, slab))
        return NULL;
    STORE(slab->owner, NULL);
    return slab;
}

static void unlock_and_destroy(struct heap *heap, struct slab *slab)
{
    lock_release(heap_lock(heap));
    if (slab)
        pfa_slab_destroy(slab);
}

static struct slab *put_away(struct heap *heap, struct tlab *tlab)
{
    struct slab *slab = LOAD(tlab->region.slab);
    if (!slab)
        return NULL;
    chunk_set_move(&tlab->region, NULL, 0);
    slab_set_state(slab, SLAB_FULL);
    return settle(heap, slab);
}

static struct slab *take_orphan(struct heap *heap, unsigned size_class)
{
    if (LOAD(pfa_orphanage.partial_count[size_class]) == 0)
        return NULL;
    lock_acquire(heap_lock(&pfa_orphanage));
    struct slab *slab = pfa_orphanage.partial[size_class];
    if (slab)
        transfer(&pfa_orphanage, heap, slab);
    lock_release(heap_lock(&pfa_orphanage));
    return slab;
}

static struct slab *reuse_slab(struct heap *heap, unsigned size_class)
{
    struct slab *slab = heap->partial[size_class];
    if (slab || (slab = take_orphan(heap, size_class)))
        delist(heap, slab);
    else if (!(slab = slab_cache_take(heap, size_class)))
        return NULL;
    slab_set_state(slab, SLAB_CURRENT);
    pfa_slab_collect(slab);
    chunk_set_move(&heap->tlabs[size_class].region, slab, 0);
    return slab;
}

struct slab *pfa_heap_replace_slab(struct heap *heap, unsigned size_class)
{
    struct tlab *tlab = &heap->tlabs[size_class];
    size_t units = pfa_size_classes[size_class].units;
    bool has_filled_one = LOAD(tlab->region.slab) != NULL;
    debug_check(heap);

    lock_acquire(heap_lock(heap));
    struct slab *emptied = put_away(heap, tlab);
    struct slab *slab = reuse_slab(heap, size_class);
    unlock_and_destroy(heap, emptied);
    if (slab)
        return slab;

    struct span span = pfa_slab_cache_reuse_span(heap, units, 1);
    heap->filled_bytes += has_filled_one && !span.start ? units * UNIT_SIZE : 0;
    if (!span.start && (!has_filled_one || heap->filled_bytes < HUGE_PAGE_THRESHOLD))
        span = pfa_span_take(units, 1, RUN_SMALL_PAGES);
    else if (!span.start && pfa_size_classes[size_class].chunk_size <= LARGEST_DENSE_CHUNK)
        span = pfa_span_take(units, 1, RUN_HUGE_PAGES);
    else if (!span.start)
        span = pfa_span_take_by_density(units, 1);
    if (span.start && !(slab = pfa_slab_create(span, units, size_class, heap)))
        pfa_span_give(span.segment, span.start, units);
    chunk_set_move(&tlab->region, slab, 0);
    return slab;
}

void pfa_heap_reconsider(struct slab *slab)
{
    pfa_upkeep_note_frees(pfa_heap);
    struct heap *owner;
    while ((owner = slab->owner)) {
        lock_acquire(heap_lock(owner));
        if (slab->owner == owner)
            break;
        lock_release(heap_lock(owner));
    }
    if (!owner)
        return;
    struct slab *emptied = NULL;
    enum slab_state state = LOAD(slab->state);
    if ((state == SLAB_FULL || state == SLAB_PARTIAL) && is_due(slab->used, slab->wake_at)) {
        delist(owner, slab);
        emptied = settle(owner, slab);
    }
    unlock_and_destroy(owner, emptied);
}

bool pfa_heap_adopt(struct heap *heap, struct slab *slab)
{
    unsigned size_class = LOAD(slab->size_class);
    if (!heap || LOAD(heap->partial_count[size_class]) >= MOST_PARTIAL_TO_ADOPT)
        return false;
    lock_acquire(heap_lock(heap));
    lock_acquire(heap_lock(&pfa_orphanage));
    bool is_orphan = slab->owner == &pfa_orphanage;
    if (is_orphan)
        transfer(&pfa_orphanage, heap, slab);
    lock_release(heap_lock(&pfa_orphanage));
    lock_release(heap_lock(heap));
    return is_orphan;
}

void pfa_heap_put_away_slabs(struct heap *heap)
{
    pfa_remote_flush(heap);
    pfa_tlab_reset_all(heap);
    for (struct tlab *tlab = heap->tlabs; tlab < heap->tlabs + SMALL_CLASSES; tlab++) {
        if (LOAD(tlab->region.slab)) {
            lock_acquire(heap_lock(heap));
            unlock_and_destroy(heap, put_away(heap, tlab));
        }
    }
}

void pfa_heap_vacate(struct heap *heap)
{
    debug_check(heap);
    pfa_heap_put_away_slabs(heap);
    lock_acquire(heap_lock(heap));
    lock_acquire(heap_lock(&pfa_orphanage));
    while (heap->full)
        transfer(heap, &pfa_orphanage, heap->full);
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        while (heap->partial[size_class])
            transfer(heap, &pfa_orphanage, heap->partial[size_class]);
    }
    lock_release(heap_lock(&pfa_orphanage));
    lock_release(heap_lock(heap));
    pfa_slab_cache_flush(heap);
    heap->filled_bytes = 0;
    STORE(heap->earned_cache, 0);
    STORE(heap->has_refused_slab, false);
}
