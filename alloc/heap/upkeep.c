/* Ages the caches and the free runs. */
#include "alloc/heap/upkeep.h"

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

void pfa_upkeep(struct heap *heap)
{
    heap->ticks_until_upkeep = TICKS_PER_UPKEEP;
    uint64_t now = pfa_os_coarse_time(), due = LOAD(next_ageing);
    if (heap->ageing_seen != due) {
        heap->ageing_seen = due;
        pfa_remote_flush(heap);
    }
    if (now < due || !atomic_compare_exchange_strong(&next_ageing, &due, now + AGEING_PERIOD))
        return;
    pfa_purge_aged();
    flush_every_cache();
}

bool pfa_return_memory(void)
{
    size_t mapped_before = pfa_segment_totals(false).mapped;
    if (pfa_heap)
        pfa_heap_put_away_slabs(pfa_heap);
    flush_every_cache();
    return pfa_purge_everything() || pfa_segment_totals(false).mapped < mapped_before;
}
