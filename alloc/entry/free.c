/* The slow paths of free. Each returns how many bytes went back to the racks, or beyond. */
#include "alloc/entry/slow_paths.h"

#include "alloc/heap/count.h"
#include "alloc/heap/large.h"
#include "alloc/heap/upkeep.h"

static size_t return_to_slab(struct heap *heap, const struct slab *slab, void *chunk)
{
    size_t size = slab_chunk_size(slab);
    write_key(chunk, key_of(LOAD(slab->size_class)));
    count_change(heap, -(int64_t)size);
    pfa_rack_return(&chunk, 1);
    return size;
}

static size_t put_in_tlab(struct heap *heap, struct tlab *tlab, void *chunk)
{
    if (tlab_is_full(tlab))
        return pfa_tlab_overflow(heap, tlab, chunk);
    tlab_push(tlab, LOAD(tlab->top), chunk);
    return 0;
}

static size_t free_large(struct heap *heap, struct slab *slab, void *chunk)
{
    pfa_large_end_advice(slab); /* First, since the program may have protected the key's page. */
    /* If it goes back to its rack, a copy in another thread's tlab must not pass for free. */
    if (may_be_free(slab, chunk, "free"))
        write_key(chunk, 0);
    return pfa_large_free(heap, slab, chunk);
}

static SLOW_PATH size_t free_sampled(struct heap *heap, struct slab *slab, size_t index,
                                     void *chunk)
{
    float weight = pfa_header_retire(slab, index, chunk, slab_chunk_size(slab), "free");
    struct scratch_watch *watch = watch_of_slab(heap, slab);
    if (watch && watch->live_sample == chunk) {
        watch->live_sample = NULL;
        watch->expects_miss = !slab_is_large(slab);
    }
    if (slab_is_large(slab)) {
        unmark(slab, index);
        return free_large(heap, slab, chunk);
    }
    /* Where every chunk is sampled it stays marked, which spares the next malloc a lock. */
    struct tlab *tlab = heap ? &heap->tlabs[LOAD(slab->size_class)] : NULL;
    if (!tlab || weight != 1 || tlab->grants != 0)
        return return_to_slab(heap, slab, chunk);
    tlab->is_recording = true;
    return put_in_tlab(heap, tlab, chunk);
}

static size_t free_in(struct heap *heap, struct slab *slab, size_t index, void *chunk)
{
    if (is_marked_or_free(slab, index))
        return free_sampled(heap, slab, index, chunk);
    if (slab_is_large(slab))
        return free_large(heap, slab, chunk);
    may_be_free(slab, chunk, "free");
    struct tlab *tlab = heap ? &heap->tlabs[LOAD(slab->size_class)] : NULL;
    return tlab && tlab_count_diverted_free(tlab) ? put_in_tlab(heap, tlab, chunk)
                                                  : return_to_slab(heap, slab, chunk);
}

static SLOW_PATH void free_any(void *chunk)
{
    struct slab *slab = slab_of(chunk);
    size_t index = index_or_abort(slab, chunk, "free");
    unsigned size_class = LOAD(slab->size_class);
    struct heap *heap = pfa_heap ? pfa_heap : pfa_heap_attach_for_free();
    size_t returned = free_in(heap, slab, index, chunk);
    if (returned != 0)
        pfa_upkeep_after_return(heap, size_class, returned);
}

/* A full stack needs no look at the chunk's slab, which would miss the caches twice. */
static SLOW_PATH void free_into_full(struct heap *heap, struct tlab *tlab, void *chunk)
{
    size_t returned = pfa_tlab_overflow(heap, tlab, chunk);
    if (returned != 0)
        pfa_upkeep_after_return(heap, tlab->size_class, returned);
}

void pfa_free(void *chunk)
{
    if (is_guarded(chunk)) {
        pfa_guard_free(chunk, __builtin_return_address(0));
        return;
    }
    struct tlab *tlab = tlab_of_plain(pfa_heap, leaf_of(chunk), chunk);
    if (tlab && deallocate_into(tlab, chunk))
        return;
    /* Only a busy thread's stack of small chunks is this deep. A chunk that has its key may be in
     * it, and making room could then end the chunk's slab. */
    if (tlab && tlab_recent_count(tlab) >= LONGEST_TRADE / 2 && !has_key(chunk, tlab->key))
        free_into_full(pfa_heap, tlab, chunk);
    else
        free_any(chunk);
}
