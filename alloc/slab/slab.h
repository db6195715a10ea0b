/* A slab holds chunks of one size. Its descriptor lies apart from them, so the allocator never
 * reads or writes user memory. A large chunk is a slab of one. */
#pragma once

#include "alloc/base/pool.h"
#include "alloc/pages/slab_map.h"
#include "alloc/pages/spans.h"
#include "alloc/slab/size_class.h"

enum slab_state {
    SLAB_CURRENT, /* feeds its owner's bump region */
    SLAB_FULL,    /* too few free chunks to be worth reusing */
    SLAB_PARTIAL,
    SLAB_CACHED, /* empty */
    SLAB_LARGE,  /* cached or not; it has no owner */
};

/* "The holder" is the owner's thread; of a large chunk, whoever has the chunk; of an empty slab,
 * whoever took it off its list. Walkers read without a lock and check the generation.
 *
 *   free  sampled
 *    1      0      free
 *    0      0      live, or in a bump region
 *    1      1      live and sampled, so that free's one test diverts it like a double free
 *
 * Whatever those say, a chunk is free if its remote bit is set. */
struct slab {
    struct heap *_Atomic owner; /* written under the owner's lock */
    /* Read only by those who hold one of its chunks. */
    uint64_t reciprocal; /* of the chunk size */
    uint32_t start_low_half;

    /* Chunks taken minus those that the holder freed. Written by the holder. */
    _Atomic uint32_t used;
    /* Chunks that other threads freed, plus a level for the state. When `used` falls to it the
     * state is due to change. Anyone adds to it. Both wrap around. */
    _Atomic uint32_t wake_at;
    uint32_t collected_at; /* wake_at when the holder last collected the remote bits */
    _Atomic uint64_t free[WORDS_PER_SLAB];    /* written by the holder */
    _Atomic uint64_t sampled[WORDS_PER_SLAB]; /* written by the holder */
    _Atomic uint64_t remote[WORDS_PER_SLAB];  /* set by anyone, collected by the holder */
    struct header_row *_Atomic header_table[WORDS_PER_SLAB]; /* written by the holder */

    char *_Atomic start;
    _Atomic uint64_t idle_since;     /* or 0; see heap/idle.h; written under the owner's lock */
    struct slab *next, *previous;    /* under the lock of the heap whose list it is in */
    struct segment *_Atomic segment; /* NULL for a huge chunk */
    _Atomic size_t units;
    /* Odd while the slab exists. Also changes when part of the header table is taken away. */
    _Atomic uint32_t generation;
    _Atomic uint8_t size_class;
    _Atomic uint8_t state; /* written under the owner's lock */
    uint32_t purged_with;  /* chunks out when it was last purged as idle; under the owner's lock */
    char padding[100];     /* to an odd number of cache lines, which spreads over all cache sets */
};

_Static_assert(sizeof(struct slab) % (2 * CACHE_LINE) == CACHE_LINE, "see padding");

extern INTERNAL struct pool pfa_slab_pool;

/* The descriptors and header storage that one thread keeps for reuse. */
struct spare_records {
    struct pool_cache slabs, rows, groups;
};

/* Those of the calling thread's heap, or NULL while it has none. */
extern INTERNAL THREAD_LOCAL struct spare_records *pfa_spares;

/* Where a chunk's bits are. */
struct position {
    size_t index;
    bool is_chunk_start;
};

/* For a small slab. One multiplication gives the quotient and tells if there is a remainder. */
FAST_PATH struct position position_in(struct slab *slab, const void *address)
{
    uint32_t offset = (uint32_t)(uintptr_t)address - slab->start_low_half;
    __uint128_t product = (__uint128_t)offset * slab->reciprocal;
    return (struct position){ (size_t)(product >> 64), (uint64_t)product < slab->reciprocal };
}

FAST_PATH uint64_t chunk_bit(size_t index)
{
    return (uint64_t)1 << index % CHUNKS_PER_WORD;
}

FAST_PATH bool is_due(uint32_t used, uint32_t wake_at)
{
    return (int32_t)(wake_at - used) >= 0;
}

/* For a word with one writer. Pairs with the walker's acquire, and keeps the holder's stores in
 * an order that a fork can interrupt anywhere at the cost of a leak, never of a chunk given twice.
 */
#define SET_BITS(word, bits) STORE_RELEASE(word, LOAD(word) | (bits))
#define CLEAR_BITS(word, bits) STORE_RELEASE(word, LOAD(word) & ~(bits))

static inline bool slab_is_large(const struct slab *slab)
{
    return LOAD(slab->size_class) >= SMALL_CLASSES;
}

static inline const struct size_class *slab_class(const struct slab *slab)
{
    return &pfa_size_classes[LOAD(slab->size_class)];
}

static inline size_t slab_bytes(const struct slab *slab)
{
    return LOAD(slab->units) * UNIT_SIZE;
}

static inline size_t slab_chunk_size(const struct slab *slab)
{
    return slab_is_large(slab) ? slab_bytes(slab) : slab_class(slab)->chunk_size;
}

static inline uint32_t wake_level(const struct slab *slab, enum slab_state state)
{
    const uint32_t never = (uint32_t)(INT32_MIN / 2);
    return state == SLAB_FULL ? slab_class(slab)->reusable : state == SLAB_PARTIAL ? 0 : never;
}

/* Chunks whose free has not finished. To anyone but the holder it may read high, never low, so at
 * 0 nobody is still writing to the slab. For the holder, or under the owner's lock. */
static inline uint32_t slab_outstanding(const struct slab *slab)
{
    /* Pairs with the release in free. */
    return LOAD_ACQUIRE(slab->used) - (slab->wake_at - wake_level(slab, LOAD(slab->state)));
}

/* By its own free bits, which remote frees join only when they are collected. For the holder. */
static inline bool slab_is_wholly_free(const struct slab *slab)
{
    return slab_outstanding(slab) == 0 && slab->wake_at == slab->collected_at;
}

/* Under the owner's lock. */
static inline void slab_set_state(struct slab *slab, enum slab_state state)
{
    uint32_t change = wake_level(slab, state) - wake_level(slab, LOAD(slab->state));
    slab->wake_at += change;
    slab->collected_at += change;
    STORE(slab->state, (uint8_t)state);
}

/* Makes a slab of free chunks over the span, or returns NULL. A small one starts as current. */
struct slab *pfa_slab_create(struct span span, size_t units, unsigned size_class,
                             struct heap *owner);

/* Gives the memory of an empty slab back. */
void pfa_slab_destroy(struct slab *slab);

/* Turns remote bits into free ones. By the holder under the owner's lock, since a fork halfway
 * would leave the counts and the bits at odds. */
void pfa_slab_collect(struct slab *slab);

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
