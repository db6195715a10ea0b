/* Frees of chunks whose slab another heap owns. They gather in a batch for each class and owner,
 * and land in the slab's remote bits. The owner need not run for an emptied slab to be released. */
#pragma once

#include "alloc/heap/heap.h"

/* Beyond this a chunk is not held back, so an idle thread's batches pin little. */
#define LARGEST_BATCHED_SIZE (1 * KIB)

static inline struct chunk_set *remote_batch_for(struct heap *heap, const struct slab *slab)
{
    size_t spread = hash_word((uintptr_t)LOAD(slab->owner)) >> 48;
    return &heap->remote_frees[(spread + LOAD(slab->size_class)) % REMOTE_BATCHES];
}

/* Adds the chunk if its word has a batch under way that lacks it. */
static inline bool remote_join_batch(struct heap *heap, const struct slab *slab, size_t index)
{
    struct chunk_set *batch = remote_batch_for(heap, slab);
    uint64_t mask = LOAD(batch->mask);
    if (LOAD(batch->slab) != slab || LOAD(batch->word) != index / CHUNKS_PER_WORD ||
        (mask & chunk_bit(index)))
        return false;
    STORE_RELEASE(batch->mask, mask | chunk_bit(index)); /* Pairs with the walker's acquire. */
    return true;
}

/* The chunk's sample, if it had one, has been retired. The heap may be NULL. */
void pfa_remote_free(struct heap *heap, struct slab *slab, size_t index);

void pfa_remote_flush(struct heap *heap);
