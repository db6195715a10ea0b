/* The slow paths of free. */
#include "alloc/entry/slow_paths.h"

#include "alloc/heap/count.h"
#include "alloc/heap/large.h"
#include "alloc/heap/registry.h"

static void return_to_slab(struct heap *heap, const struct slab *slab, void *chunk)
{
    count_fall(heap, slab_chunk_size(slab));
    pfa_rack_return(&chunk, 1);
}

static void free_sampled(struct heap *heap, struct slab *slab, size_t index, void *chunk)
{
    float weight = pfa_header_retire(slab, index, chunk, slab_chunk_size(slab), "free");
    struct scratch_watch *watch = heap ? scratch_watch_of(heap, LOAD(slab->size_class)) : NULL;
    if (watch && watch->live_sample == chunk) {
        watch->live_sample = NULL;
        watch->expects_miss = !slab_is_large(slab);
    }
    if (slab_is_large(slab)) {
        unmark(slab, index);
        pfa_large_free(heap, slab);
        return;
    }
    /* Where every chunk is sampled it stays marked, which spares the next malloc a lock. */
    struct tlab *tlab = heap ? &heap->tlabs[LOAD(slab->size_class)] : NULL;
    if (tlab && weight == 1 && tlab->grants == 0) {
        tlab->is_recording = true;
        pfa_tlab_put(heap, tlab, chunk);
    } else {
        return_to_slab(heap, slab, chunk);
    }
}

static SLOW_PATH void free_any(struct slab *slab, void *chunk)
{
    size_t index = index_or_abort(slab, chunk, "free");
    struct heap *heap = pfa_heap ? pfa_heap : pfa_heap_attach_for_free();
    if (is_diverted(slab, index)) {
        free_sampled(heap, slab, index, chunk);
    } else if (slab_is_large(slab)) {
        pfa_large_free(heap, slab);
    } else if (heap) {
        refuse_if_just_freed(slab, chunk, "free");
        pfa_tlab_put(heap, &heap->tlabs[LOAD(slab->size_class)], chunk);
    } else {
        return_to_slab(heap, slab, chunk);
    }
}

void pfa_free(void *chunk)
{
    struct slab *slab = slab_in_window(window_unit(chunk));
    if (slab && slab_is_large(slab) && chunk == LOAD(slab->start) && !is_diverted(slab, 0) &&
        pfa_heap)
        pfa_large_free(pfa_heap, slab);
    else
        free_any(slab_of(chunk), chunk);
}
