/* Starts batches of remote frees, and delivers them. */
#include "alloc/heap/remote_free.h"

static _Noreturn void refuse(const struct slab *slab, size_t index)
{
    pfa_profiler_report_misuse("free", slab->start + index * slab_chunk_size(slab), true);
}

static void deliver(struct slab *slab, size_t word, uint64_t mask)
{
    uint64_t twice = atomic_fetch_or(&slab->remote[word], mask) & mask;
    if (UNLIKELY(twice))
        refuse(slab, word * CHUNKS_PER_WORD + lowest_bit(twice));
    /* From this addition on the slab may be destroyed. Its descriptor stays safe to look at. */
    uint32_t count = count_bits(mask), wake_at = atomic_fetch_add(&slab->wake_at, count) + count;
    if (is_due(slab->used, wake_at))
        pfa_heap_reconsider(slab);
}

static void deliver_batch(struct chunk_set *batch)
{
    if (LOAD(batch->mask) != 0)
        deliver(LOAD(batch->slab), LOAD(batch->word), chunk_set_take(batch));
}

void pfa_remote_free(struct heap *heap, struct slab *slab, size_t index)
{
    size_t word = index / CHUNKS_PER_WORD;
    if (!heap || slab_class(slab)->chunk_size > LARGEST_BATCHED_SIZE) {
        deliver(slab, word, chunk_bit(index));
        return;
    }
    struct chunk_set *batch = remote_batch_for(heap, slab);
    if (LOAD(batch->slab) != slab || LOAD(batch->word) != word) {
        deliver_batch(batch);
        chunk_set_move(batch, slab, word);
    }
    if (LOAD(batch->mask) & chunk_bit(index))
        refuse(slab, index);
    SET_BITS(batch->mask, chunk_bit(index));
}

void pfa_remote_flush(struct heap *heap)
{
    for (size_t i = 0; i < REMOTE_BATCHES; i++)
        deliver_batch(&heap->remote_frees[i]);
}
