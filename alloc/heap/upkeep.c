/* Ages the caches and the free runs. */
#include "alloc/heap/upkeep.h"

#include "alloc/heap/idle.h"
#include "alloc/heap/registry.h"
#include "alloc/heap/remote_free.h"
#include "alloc/heap/slab_cache.h"
#include "alloc/pages/purge.h"

static _Atomic uint64_t next_ageing;

static int flush_cache(void *heap, void *unused)
{
    (void)unused;
    pfa_slab_cache_flush(heap);
    return 0;
}

static void flush_every_cache(void)
{
    pfa_registry_vacate_abandoned();
    pfa_pool_visit(&pfa_heap_pool, flush_cache, NULL);
}

/* A thread that seldom allocates would miss whole periods. So it gets short regions and looks at
 * the clock at each refill, until it shows that it is busy. */
static void set_pace(struct heap *heap, uint64_t now)
{
    bool is_busy = heap->pace != 0 && now - heap->last_upkeep < AGEING_PERIOD / 16;
    heap->pace =
        is_busy ? LESSER(heap->pace + 1 + heap->pace / 8, TICKS_PER_UPKEEP * CHUNKS_PER_WORD) : 1;
    heap->ticks_until_upkeep = (int)(heap->pace / CHUNKS_PER_WORD);
    heap->last_upkeep = now;
}

void pfa_upkeep_note_frees(struct heap *heap)
{
    /* Only a burst runs up such a debt with no refill between. The thread may now go quiet. */
    const int debt_of_burst = -TICKS_PER_UPKEEP;
    if (!heap || heap->pace == 0 || --heap->ticks_until_upkeep > debt_of_burst)
        return;
    heap->pace = 0;
    pfa_tlab_empty_all(heap);
}

void pfa_upkeep(struct heap *heap)
{
    uint64_t now = pfa_os_coarse_time(), due = LOAD(next_ageing);
    set_pace(heap, now);
    if (heap->ageing_seen != due) {
        heap->ageing_seen = due;
        pfa_remote_flush(heap);
    }
    if (now < due || !atomic_compare_exchange_strong(&next_ageing, &due, now + AGEING_PERIOD))
        return;
    /* The first allocation of all only starts the clock. */
    if (due == 0)
        return;
    pfa_purge_aged();
    flush_every_cache();
    pfa_idle_slabs_purge();
}

bool pfa_return_memory(void)
{
    size_t mapped_before = pfa_segment_totals(false).mapped;
    if (pfa_heap)
        pfa_heap_put_away_slabs(pfa_heap);
    flush_every_cache();
    return pfa_purge_everything() || pfa_segment_totals(false).mapped < mapped_before;
}
