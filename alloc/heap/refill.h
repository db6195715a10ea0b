/* The steps of a refill, and the usual case of one: the same slab, and no sample due. */
#pragma once

#include "alloc/heap/idle.h"
#include "alloc/heap/upkeep.h"

/* The free chunks of one word. */
struct finding {
    uint64_t chunks;
    size_t count;
};

FAST_PATH uint64_t available_in(const struct slab *slab, size_t word)
{
    return LOAD(slab->free[word]) & ~LOAD(slab->sampled[word]);
}

/* Moves the region to the first word from `word` on that has free chunks, if there is one. */
FAST_PATH struct finding advance(struct tlab *tlab, struct slab *slab, size_t word)
{
    for (; word < tlab->words; word++) {
        uint64_t chunks = available_in(slab, word);
        if (chunks) {
            chunk_set_move(&tlab->region, slab, word);
            tlab->base = LOAD(slab->start) + word * CHUNKS_PER_WORD * tlab->chunk_size;
            tlab->left_some = true;
            return (struct finding){ chunks, count_bits(chunks) };
        }
    }
    return (struct finding){ 0 };
}

FAST_PATH struct finding find_in_slab(struct tlab *tlab, struct slab *slab)
{
    size_t word = LOAD(tlab->region.word);
    uint64_t chunks = available_in(slab, word);
    /* Chunks that came straight back are still in the processor's cache. */
    size_t count = count_bits(chunks);
    if (tlab->left_some || count >= CHUNKS_PER_WORD / 2)
        return (struct finding){ chunks, count };
    return advance(tlab, slab, word + 1);
}

FAST_PATH uint64_t lowest_bits(uint64_t word, size_t count)
{
    /* Fresh memory and hot loops leave the bits in one run. */
    uint64_t lowest = word & -word, run = (lowest << count) - lowest;
    if ((word & run) == run)
        return run;
    uint64_t rest = word;
    while (count-- != 0)
        rest &= rest - 1;
    return word ^ rest;
}

/* A hot pair leaves its word mostly free, and is kept to a region that fits the first-level cache.
 * Scattered chunks are as cold one way as the other, so they go at once, which saves refills. */
FAST_PATH size_t region_length(const struct tlab *tlab, struct finding found)
{
    const size_t most_bytes = 32 * KIB;
    bool is_scattered =
        found.count < CHUNKS_PER_WORD / 2 && found.count * tlab->chunk_size <= most_bytes;
    return is_scattered ? found.count : LESSER(found.count, tlab->capacity);
}

/* Takes `count` chunks out of the slab. Returns the first, and makes the rest the region. */
FAST_PATH void *claim(struct tlab *tlab, struct slab *slab, struct finding found, size_t count)
{
    _Atomic uint64_t *word = &slab->free[LOAD(tlab->region.word)];
    tlab->left_some = count < found.count;
    uint64_t mask = tlab->left_some ? lowest_bits(found.chunks, count) : found.chunks;
    STORE(slab->used, LOAD(slab->used) + (uint32_t)count);
    CLEAR_BITS(*word, mask);
    tlab_set_mask(tlab, mask & (mask - 1));
    return wake_if_idle(slab, tlab->base + (size_t)lowest_bit(mask) * tlab->chunk_size);
}

/* Needs no stack frame. NULL leaves the rest to pfa_tlab_refill. */
FAST_PATH void *refill_quickly(struct tlab *tlab)
{
    struct slab *slab = LOAD(tlab->region.slab);
    if (UNLIKELY(!slab || is_stale(&tlab->countdown) || upkeep_is_due(pfa_heap)))
        return NULL;
    struct finding found = find_in_slab(tlab, slab);
    size_t count = region_length(tlab, found), bytes = count * tlab->chunk_size;
    if (UNLIKELY(count == 0 || bytes > tlab->countdown.bytes_until_sample))
        return NULL;
    tlab->countdown.bytes_until_sample -= bytes;
    void *chunk = claim(tlab, slab, found, count);
    ASSUME(chunk != NULL);
    return chunk;
}
