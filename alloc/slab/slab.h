/* A slab holds chunks of one size. Its descriptor lies apart from them. A large chunk is a slab of
 * one. */
#pragma once

#include "alloc/base/pool.h"
#include "alloc/pages/slab_map.h"
#include "alloc/pages/spans.h"
#include "alloc/slab/size_class.h"

/* Which of its rack's lists a slab is on. heap/rack.h has the transitions. */
enum slab_state {
    SLAB_AWAY, /* none: one thread is making, moving or purging it, or it is a large chunk */
    SLAB_FULL, /* none: too few free chunks to be worth reusing */
    SLAB_PARTIAL,
    SLAB_IDLE,   /* partial, and not drawn from for so long that its free pages may have gone */
    SLAB_CACHED, /* empty */
};

/* Written under the lock of its rack, except that the bits and the size of a large chunk are for
 * whoever holds that chunk. Walkers read without a lock and check the generation.
 *
 *   free  sampled
 *    1      0      free
 *    0      0      out: live, or in a thread's tlab
 *    1      1      out, and marked for a header
 *
 * free's fast path reads no descriptor. The slab map diverts it from the granules where it must:
 * those with a marked chunk, those of blank pages (see keys.h), and that of a large chunk that is
 * free, watched or grown.
 */
struct slab {
    /* What each trade uses comes first, away from the next descriptor's. */
    _Atomic uint64_t reciprocal; /* of the chunk size; 0 if it is large */
    char *_Atomic start;         /* of the first chunk */
    _Atomic size_t chunk_size;
    uint32_t last_sweep;  /* the sweep during which it was last drawn from, or joined its list */
    int16_t used;         /* chunks that are out */
    int16_t wake_at;      /* when `used` falls to this, the state is due to change */
    _Atomic uint8_t rack; /* changes under the lock of the rack that it leaves */
    _Atomic uint8_t size_class;
    uint8_t state;
    bool is_watched; /* a large chunk whose free must look for advice */
    /* Of a small slab, a bit for each SMALLEST_PAGE. Every chunk that starts in a blank page is
     * free and has no key. Those that are also gone are not resident, and read as zero. */
    uint64_t blank_pages, gone_pages;
    _Atomic uint64_t free[WORDS_PER_SLAB];
    union {
        _Atomic uint64_t sampled[WORDS_PER_SLAB];
        /* A large chunk needs one word. Once realloc has grown it, these say when its first byte
         * and its average byte were allocated; until then the first is 0. */
        struct {
            _Atomic uint64_t first_word, first_birth, mean_birth;
        } grown;
    };
    struct header_row *_Atomic header_table[WORDS_PER_SLAB];

    struct slab *next, *previous;
    struct segment *_Atomic segment; /* NULL for a huge chunk */
    /* Odd while the slab exists. Also changes when part of the header table is taken away. */
    _Atomic uint32_t generation;
    uint32_t stranded_bytes; /* while it is idle: what was free and resident when it became so */
};

extern INTERNAL struct pool pfa_slab_pool;

/* The header storage that one rack keeps for reuse. */
struct spare_headers {
    struct pool_cache rows, groups;
};

/* Where a chunk's bits are. */
struct position {
    size_t index;
    bool is_chunk_start;
};

/* For the holder of a chunk in a small slab. One multiplication gives the quotient and tells if
 * there is a remainder. No address passes as the start of a large chunk. */
FAST_PATH struct position position_in(const struct slab *slab, const void *address)
{
    uint64_t reciprocal = PEEK(slab->reciprocal);
    __uint128_t product =
        (__uint128_t)((uintptr_t)address - (uintptr_t)PEEK(slab->start)) * reciprocal;
    return (struct position){ (size_t)(product >> 64), (uint64_t)product < reciprocal };
}

FAST_PATH uint64_t chunk_bit(size_t index)
{
    return (uint64_t)1 << index % CHUNKS_PER_WORD;
}

/* How many chunks of a small slab start below an offset, were there no end to them. */
FAST_PATH size_t chunks_below(const struct slab *slab, size_t offset)
{
    size_t rounded_up = offset + LOAD(slab->chunk_size) - 1;
    return (size_t)((__uint128_t)rounded_up * LOAD(slab->reciprocal) >> 64);
}

/* For a chunk that is supposed to be out, being free is a misuse. */
FAST_PATH bool is_marked_or_free(const struct slab *slab, size_t index)
{
    return LOAD(slab->free[index / CHUNKS_PER_WORD]) & chunk_bit(index);
}

/* For a word with one writer at a time. Pairs with the walker's acquire. */
#define SET_BITS(word, bits) STORE_RELEASE(word, LOAD(word) | (bits))
#define CLEAR_BITS(word, bits) STORE_RELEASE(word, LOAD(word) & ~(bits))

FAST_PATH uint64_t available_in(const struct slab *slab, size_t word)
{
    return LOAD(slab->free[word]) & ~LOAD(slab->sampled[word]);
}

static inline bool slab_is_large(const struct slab *slab)
{
    return LOAD(slab->size_class) >= SMALL_CLASSES;
}

static inline const struct size_class *slab_class(const struct slab *slab)
{
    return &pfa_size_classes[LOAD(slab->size_class)];
}

static inline size_t slab_chunk_size(const struct slab *slab)
{
    return LOAD(slab->chunk_size);
}

static inline char *slab_span(const struct slab *slab)
{
    return (char *)align_down((uintptr_t)LOAD(slab->start), LARGE_LEAD);
}

static inline size_t slab_bytes(const struct slab *slab)
{
    return slab_is_large(slab) ? slab_chunk_size(slab) + LARGE_LEAD
                               : slab_class(slab)->units * UNIT_SIZE;
}

static inline size_t slab_resident_bytes(const struct slab *slab)
{
    return slab_bytes(slab) - count_bits(slab->gone_pages) * SMALLEST_PAGE;
}

/* Of the resident ones. */
static inline size_t slab_unused_bytes(const struct slab *slab)
{
    return slab_resident_bytes(slab) - (size_t)slab->used * slab_chunk_size(slab);
}

/* Makes a slab of free chunks, the first `lead` bytes into the span; or returns NULL. It starts as
 * SLAB_AWAY. A huge chunk's span has no segment. */
struct slab *pfa_slab_create(const struct span *span, size_t lead, size_t chunk_size,
                             unsigned size_class, unsigned rack);

/* Enters a large chunk in the slab map as it now is. */
void pfa_slab_enter_large(struct slab *slab);

/* Brings the slab map up to date once a chunk's bits have changed, but for a small one that has
 * only gone out or come back. */
void pfa_slab_redivert(const struct slab *slab, size_t index);

/* Gives back the memory of an empty slab that is on no list. That of a huge chunk goes to the
 * system, under the conditions of pages/release.h. */
void pfa_slab_destroy(struct slab *slab);
/* The same, but leaves the memory to the caller. */
void pfa_slab_forget(struct slab *slab);

/* Circular lists, named by their first slab. */
static inline void slab_list_append(struct slab **list, struct slab *slab)
{
    if (!*list)
        *list = slab->previous = slab;
    slab->next = *list;
    slab->previous = (*list)->previous;
    slab->previous->next = slab;
    slab->next->previous = slab;
}

static inline void slab_list_remove(struct slab **list, struct slab *slab)
{
    slab->previous->next = slab->next;
    slab->next->previous = slab->previous;
    if (*list == slab)
        *list = slab->next == slab ? NULL : slab->next;
}
