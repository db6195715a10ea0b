/* The steps of the fast paths that an architecture may have a shorter way of taking. */
#pragma once

#include "alloc/slab/slab.h"

/* Sets the free bit of a chunk in a small slab that the caller owns. Changes nothing and returns
 * false if the address is not a chunk's start, or if the bit is already set. */
FAST_PATH bool mark_free_portably(struct slab *slab, const void *address)
{
    struct position position = position_in(slab, address);
    _Atomic uint64_t *word = &slab->free[position.index / CHUNKS_PER_WORD];
    if (UNLIKELY(!position.is_chunk_start) || UNLIKELY(LOAD(*word) & chunk_bit(position.index)))
        return false;
    STORE(*word, LOAD(*word) | chunk_bit(position.index));
    return true;
}

#ifdef __x86_64__
#include "alloc/slab/arch/x86_64.h"
#else
#define mark_free mark_free_portably
#define window_unit_quickly window_unit

/* Any result will do for 0. */
FAST_PATH unsigned lowest_bit_or_any(uint64_t word)
{
    return word ? lowest_bit(word) : CHUNKS_PER_WORD;
}

FAST_PATH bool is_now_due(uint32_t used, const struct slab *slab)
{
    return is_due(used, LOAD(slab->wake_at));
}
#endif
