/* Marks slabs, and purges those that are still marked a period later. */
#include "alloc/heap/idle.h"

#include "alloc/heap/registry.h"
#include "alloc/pages/purge.h"

/* Bounds the pause of the thread that does the work. The rest waits for the next period. */
#define MOST_BYTES_PER_PERIOD (256 * MIB)

/* Visits a slab under its owner's lock. */
struct sweep {
    void (*visit)(struct slab *slab, size_t *bytes);
    size_t bytes;
};

static int sweep_heap(void *record, void *context)
{
    struct heap *heap = record;
    struct sweep *sweep = context;
    lock_acquire(heap_lock(heap));
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        /* Pairs with the release in chunk_set_move. */
        struct slab *slab = LOAD_ACQUIRE(heap->tlabs[size_class].region.slab);
        if (slab)
            sweep->visit(slab, &sweep->bytes);
        /* Partial slabs of the usual size are many, and seldom have a page without a survivor. */
        if (pfa_size_classes[size_class].units * UNIT_SIZE <= USUAL_SLAB_SIZE)
            continue;
        struct slab *first = heap->partial[size_class];
        for (slab = first; slab; slab = slab->next == first ? NULL : slab->next)
            sweep->visit(slab, &sweep->bytes);
    }
    lock_release(heap_lock(heap));
    return 0;
}

static size_t sweep_heaps(struct sweep sweep)
{
    pfa_pool_visit(&pfa_heap_pool, sweep_heap, &sweep);
    sweep_heap(&pfa_orphanage, &sweep);
    return sweep.bytes;
}

static void add_idle_bytes(struct slab *slab, size_t *total)
{
    const struct size_class *class = slab_class(slab);
    size_t outstanding = slab_outstanding(slab);
    if (LOAD(slab->idle_since) != 0 && outstanding < class->capacity)
        *total += (class->capacity - outstanding) * class->chunk_size;
}

static void purge_free_chunks(struct slab *slab)
{
    const struct size_class *class = slab_class(slab);
    uint64_t unused[WORDS_PER_SLAB] = { 0 };
    for (size_t word = 0; word < class->words; word++) {
        /* The reverse of the order in which pfa_header_sample sets them. */
        uint64_t free = LOAD_ACQUIRE(slab->free[word]);
        unused[word] = (free & ~LOAD_ACQUIRE(slab->sampled[word])) | slab->remote[word];
    }
    for (size_t from = 0, to, end = class->capacity;
         (from = bitmap_find(unused, from, end, true)) < end; from = to) {
        to = bitmap_find(unused, from, end, false);
        pfa_purge_within_span(slab->segment, slab->start + from * class->chunk_size,
                              (to - from) * class->chunk_size);
    }
}

static void age(struct slab *slab, size_t *budget)
{
    if (LOAD(slab->idle_since) == 0) {
        /* The wait counts from when the mark can be seen. */
        slab->idle_since = 1;
        slab->idle_since = pfa_os_coarse_time() | 1;
        slab->purged_with = UINT32_MAX;
        return;
    }
    uint32_t outstanding = slab_outstanding(slab);
    if (*budget < slab_bytes(slab) || outstanding >= slab->purged_with ||
        pfa_os_coarse_time() < LOAD(slab->idle_since) + AGEING_PERIOD / 2)
        return;
    slab->purged_with = outstanding;
    *budget -= slab_bytes(slab);
    purge_free_chunks(slab);
}

void pfa_idle_slabs_purge(void)
{
    /* A few slabs are not worth the huge pages that purging them would split. */
    bool is_worthwhile = pfa_purge_is_worthwhile(sweep_heaps((struct sweep){ add_idle_bytes, 0 }));
    sweep_heaps((struct sweep){ age, is_worthwhile ? MOST_BYTES_PER_PERIOD : 0 });
}

SLOW_PATH void *pfa_idle_slab_wake(struct slab *slab, void *chunk)
{
    lock_acquire(heap_lock(pfa_heap));
    STORE(slab->idle_since, 0);
    lock_release(heap_lock(pfa_heap));
    return chunk;
}
