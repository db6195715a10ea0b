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

/* A thread that seldom refills looks at the clock each time, or it would miss whole periods. */
static void schedule_next(struct heap *heap, uint64_t now)
{
    bool is_busy = now - heap->last_upkeep < AGEING_PERIOD / 16;
    heap->ticks_between_upkeeps =
        is_busy ? LESSER(heap->ticks_between_upkeeps + 1, TICKS_PER_UPKEEP) : 1;
    heap->ticks_until_upkeep = heap->ticks_between_upkeeps;
    heap->last_upkeep = now;
}

void pfa_upkeep(struct heap *heap)
{
    uint64_t now = pfa_os_coarse_time(), due = LOAD(next_ageing);
    schedule_next(heap, now);
    if (heap->ageing_seen != due) {
        heap->ageing_seen = due;
        pfa_remote_flush(heap);
    }
    if (now < due || !atomic_compare_exchange_strong(&next_ageing, &due, now + AGEING_PERIOD))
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
