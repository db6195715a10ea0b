/* Large chunks, which have a span to themselves, and huge ones, which have a mapping. */
#pragma once

#include "alloc/heap/heap.h"

/* Cleared by mallopt, so that a freed chunk of any size can stay for reuse. */
extern INTERNAL _Atomic bool pfa_maps_huge_chunks;
extern INTERNAL _Atomic size_t pfa_huge_chunks, pfa_huge_bytes;

/* A chunk that the thread freed, live again. The tlab has just given it up. */
FAST_PATH void *large_revive(struct heap *heap, const struct tlab *tlab, void *chunk)
{
    heap->recent_large_bytes -= tlab->chunk_size;
    CLEAR_BITS(slab_of(chunk)->free[0], chunk_bit(0));
    return chunk;
}

/* Returns a chunk that is live and not yet offered for sampling, or NULL. */
void *pfa_large_allocate(struct heap *heap, size_t size, size_t alignment, bool is_zeroed);

/* The chunk is not marked. The heap may be NULL. */
void pfa_large_free(struct heap *heap, struct slab *slab);

/* Gives a chunk that is already free to the rack's cache, or its memory back. */
void pfa_large_release(struct rack *rack, struct slab *slab);

/* Makes a large chunk fit a size that is also large, without copying. A huge one may move. */
bool pfa_large_resize(struct slab *slab, size_t size);
