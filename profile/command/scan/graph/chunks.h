/* Numbers the live chunks in address order, and finds the one that an address lies in. */
#pragma once

#include "alloc/base/bitmap.h"

#define NO_NODE UINT32_MAX

/* Linux hands out no address above 2^48 unless it is asked to. A leaf covers 1 GiB, in steps of
 * 16 KiB. Slabs of any size and place are found; smaller ones only take longer. */
enum { ADDRESS_BITS = 48, INDEX_LEAF_SHIFT = 30, INDEX_STEP_SHIFT = 14 };

struct indexed_slab {
    uint64_t start, end;
    uint64_t reciprocal; /* of the chunk size; 0 if there is one chunk */
    uint64_t chunk_size;
    uint32_t first_word, first_chunk;
    uint32_t first_free; /* the chunks before it are numbered without a look at the bitmap */
};

struct live_word {
    uint64_t bits;
    uint32_t first_chunk; /* the number of the chunk at its lowest set bit */
};

/* Starts zeroed. */
struct chunks {
    struct indexed_slab *slabs; /* by address, and then one after every address and chunk */
    struct live_word *words;
    uint32_t slab_count, word_count, count;
    uint64_t bytes;
    uint64_t lowest, span;   /* of the addresses in or just after a chunk */
    uint32_t **leaves;       /* for each step, the first slab that does not end before it */
    uint32_t *slab_of_block; /* the slab of every 64th chunk */
};

/* In any order. `live` has a bit for each of the `capacity` chunks. */
void add_slab(struct chunks *chunks, uint64_t start, uint64_t chunk_size, size_t capacity,
              const uint64_t *live);
/* After the last slab. Returns false if slabs overlap, or are otherwise impossible. */
bool number_chunks(struct chunks *chunks);
void free_chunks(struct chunks *chunks);

/* The only slab that the address can be in or at the end of. It may start above the address. */
FAST_PATH const struct indexed_slab *slab_near(const struct chunks *chunks, uint64_t address)
{
    const uint32_t *leaf = address - chunks->lowest < chunks->span
                               ? chunks->leaves[address >> INDEX_LEAF_SHIFT]
                               : NULL;
    if (!leaf)
        return &chunks->slabs[chunks->slab_count];
    const struct indexed_slab *slab =
        &chunks->slabs[leaf[address % ((uint64_t)1 << INDEX_LEAF_SHIFT) >> INDEX_STEP_SHIFT]];
    while (address > slab->end || address >= slab[1].start)
        slab++;
    return slab;
}

FAST_PATH size_t index_in(const struct indexed_slab *slab, uint64_t address)
{
    return (size_t)((__uint128_t)(address - slab->start) * slab->reciprocal >> 64);
}

/* NO_NODE if that chunk is free. */
FAST_PATH uint32_t chunk_at_index(const struct chunks *chunks, const struct indexed_slab *slab,
                                  size_t index)
{
    if (index < slab->first_free)
        return slab->first_chunk + (uint32_t)index;
    const struct live_word *word = &chunks->words[slab->first_word + index / WORD_BITS];
    unsigned bit = index % WORD_BITS;
    if (word->bits == UINT64_MAX)
        return word->first_chunk + bit;
    if (!(word->bits >> bit & 1))
        return NO_NODE;
    return word->first_chunk + count_bits(word->bits & (((uint64_t)1 << bit) - 1));
}

/* NO_NODE if the address is in no live chunk. */
FAST_PATH uint32_t chunk_at(const struct chunks *chunks, uint64_t address)
{
    const struct indexed_slab *slab = slab_near(chunks, address);
    if (address < slab->start || address >= slab->end)
        return NO_NODE;
    return chunk_at_index(chunks, slab, index_in(slab, address));
}

static inline const struct indexed_slab *slab_of_chunk(const struct chunks *chunks, uint32_t chunk)
{
    const struct indexed_slab *slab = &chunks->slabs[chunks->slab_of_block[chunk / WORD_BITS]];
    while (chunk >= slab[1].first_chunk)
        slab++;
    return slab;
}

static inline uint64_t size_of_chunk(const struct chunks *chunks, uint32_t chunk)
{
    return slab_of_chunk(chunks, chunk)->chunk_size;
}

static inline size_t words_of_slab(const struct indexed_slab *slab)
{
    return ((slab->end - slab->start) / slab->chunk_size + WORD_BITS - 1) / WORD_BITS;
}

uint64_t address_of_chunk(const struct chunks *chunks, uint32_t chunk);
