/* Free chunks that a thread holds outside their slab's bitmaps: a bump region, or remote frees on
 * their way. Written by that thread alone, and read by walkers. */
#pragma once

#include "alloc/slab/slab.h"

struct chunk_set {
    _Atomic uint64_t mask;
    struct slab *_Atomic slab;
    _Atomic uint32_t word;
    _Atomic uint32_t sequence; /* tells a walker that the mask is now of another word */
};

/* Only while the mask is 0. Each release pairs with an acquire in the walker. */
static inline void chunk_set_move(struct chunk_set *set, struct slab *slab, size_t word)
{
    STORE_RELEASE(set->slab, slab);
    STORE_RELEASE(set->word, (uint32_t)word);
    STORE_RELEASE(set->sequence, LOAD(set->sequence) + 1);
}

static inline uint64_t chunk_set_take(struct chunk_set *set)
{
    uint64_t mask = LOAD(set->mask);
    STORE_RELEASE(set->mask, 0);
    return mask;
}
