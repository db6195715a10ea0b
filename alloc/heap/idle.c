/* Marks current slabs, and purges those that are still marked a period later. */
#include "alloc/heap/idle.h"

#include "alloc/heap/registry.h"
#include "alloc/pages/purge.h"

/* Bounds the pause of the thread that does the work. The rest waits for the next period. */
enum { MOST_SLABS_PER_PERIOD = 4096 };

/* Pairs with the release in chunk_set_move. */
#define CURRENT_SLAB(heap, size_class) LOAD_ACQUIRE((heap)->tlabs[size_class].region.slab)

/* Without the lock, so the sum is rough. */
static int add_idle_bytes(void *record, void *total)
{
    struct heap *heap = record;
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        const struct size_class *class = &pfa_size_classes[size_class];
        const struct slab *slab = CURRENT_SLAB(heap, size_class);
        if (slab && LOAD(slab->idle_since) != 0) {
            size_t outstanding = slab_outstanding(slab);
            *(size_t *)total += (class->capacity - LESSER(outstanding, class->capacity)) *
                                (size_t) class->chunk_size;
        }
    }
    return 0;
}

static void purge_free_chunks(struct slab *slab)
{
    const struct size_class *class = slab_class(slab);
    uint64_t unused[WORDS_PER_SLAB];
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

/* Under the heap's lock. Returns whether it purged. */
static bool age(struct slab *slab, bool may_purge)
{
    if (LOAD(slab->idle_since) == 0) {
        /* The wait counts from when the mark can be seen. */
        slab->idle_since = 1;
        slab->idle_since = pfa_os_coarse_time() | 1;
        slab->purged_with = UINT32_MAX;
        return false;
    }
    uint32_t outstanding = slab_outstanding(slab);
    if (!may_purge || outstanding >= slab->purged_with ||
        pfa_os_coarse_time() < LOAD(slab->idle_since) + AGEING_PERIOD / 2)
        return false;
    slab->purged_with = outstanding;
    purge_free_chunks(slab);
    return true;
}

static int age_current_slabs(void *record, void *context)
{
    struct heap *heap = record;
    size_t *budget = context;
    lock_acquire(heap_lock(heap));
    for (unsigned size_class = 0; size_class < SMALL_CLASSES; size_class++) {
        struct slab *slab = CURRENT_SLAB(heap, size_class);
        if (slab)
            *budget -= age(slab, *budget != 0);
    }
    lock_release(heap_lock(heap));
    return 0;
}

void pfa_idle_slabs_purge(void)
{
    size_t idle_bytes = 0;
    pfa_pool_visit(&pfa_heap_pool, add_idle_bytes, &idle_bytes);
    /* A few slabs are not worth the huge pages that purging them would split. */
    size_t budget = pfa_purge_is_worthwhile(idle_bytes) ? MOST_SLABS_PER_PERIOD : 0;
    pfa_pool_visit(&pfa_heap_pool, age_current_slabs, &budget);
}

SLOW_PATH void *pfa_idle_slab_wake(struct slab *slab, void *chunk)
{
    lock_acquire(heap_lock(pfa_heap));
    STORE(slab->idle_since, 0);
    lock_release(heap_lock(pfa_heap));
    return chunk;
}
