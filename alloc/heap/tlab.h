/* A thread's allocation buffer (tlab) for one size class. It has three parts:
 *
 *   the recent chunks   a stack of those that the thread freed last, which are still in its cache
 *   the bump region     a run of neighbours, handed out in address order when the stack is empty
 *   the countdown       of bytes until the next sample
 *
 * malloc does not count bytes. It spends grants, each of which was debited from the countdown as
 * one chunk. They stop short of the chunk that will be sampled. Every chunk in a tlab has its key.
 */
#pragma once

#include "alloc/base/kernel.h"
#include "alloc/heap/scratch.h"
#include "alloc/slab/keys.h"

enum {
    /* The slots under the bottom of a stack: its pool, then the NULL at which malloc and readers
     * stop. */
    STACK_FLOOR = 2,
    SLOTS_PER_LINE = CACHE_LINE / sizeof(void *),
    /* A stack is an odd number of cache lines, or all their tops would compete for a few sets. */
    MOST_RECENT = 61 * SLOTS_PER_LINE - STACK_FLOOR,
    /* The most chunks that go to the racks, or come from one, at a time. It bounds the pause. */
    LONGEST_TRADE = 128,
    /* A renewal takes as long as several mallocs, but the count and the upkeep hear of nothing in
     * between. So it grants 32 KiB of chunks, within these bounds. */
    FEW_GRANTS = 64,
    MOST_GRANTS = 256,
    GRANTED_BYTES = 32 * KIB,
};

typedef void *_Atomic stack_slot;

/* Written by its thread alone. Other threads read the atomic fields. */
struct tlab {
    /* The fast paths use only the first cache line. */
    _Alignas(CACHE_LINE) stack_slot *_Atomic top; /* just past the newest recent chunk */
    stack_slot *ceiling;                          /* the top of a full stack */
    char *_Atomic next, *_Atomic end;             /* of the bump region */
    uint64_t key;
    uint64_t multiplier, product_limit; /* see starts_chunk */
    int32_t grants;
    uint32_t chunk_size;

    struct countdown countdown;
    stack_slot *_Atomic bottom; /* the top of an empty stack */
    struct scratch_watch watch;
    _Atomic uint32_t sequence; /* odd while the region is being replaced */
    /* A class earns room by how fast it misses, so a thread which seldom uses it holds none. */
    uint32_t first_miss_time; /* in milliseconds */
    uint16_t most_grants;
    uint8_t misses;
    uint8_t diverted_frees;
    uint8_t size_class;
    bool is_recording; /* every chunk is sampled, so they stay marked while they are here */
    bool is_draining;  /* the stack has overflowed, and no slow malloc has come since */
    bool was_used;     /* since the last ageing */
};

_Static_assert(sizeof(struct tlab) == TLAB_SIZE, "see TLAB_OFFSET");

/* Whether one of the tlab's chunks starts `offset` bytes into a slab, by one multiplication.
 *
 * The multiplier is 2^64 / size + 1, so size * multiplier wraps around to some small e. An offset
 * of n chunks gives n * e, and the limit is the slab's capacity times e. Any remainder adds at
 * least the multiplier, which is above 2^48. An offset from some far slab's start gives too many
 * chunks. */
FAST_PATH bool starts_chunk(const struct tlab *tlab, uintptr_t offset)
{
    return offset * tlab->multiplier < tlab->product_limit;
}

/* Every release on a tlab pairs with the walker's acquire. */
FAST_PATH void tlab_push(struct tlab *tlab, stack_slot *top, void *chunk)
{
    uint64_t key = tlab->key;
    write_key(chunk, key);
    forget_word(key);
    STORE(*top, chunk);
    STORE_RELEASE(tlab->top, top + 1);
    KEEP_IN_SIGHT(chunk);
}

/* NULL if the tlab is empty, or if its next chunk has lost its key: a call from here would cost
 * every malloc a stack frame. Prefetches both ends of the chunk that is two mallocs away. */
FAST_PATH void *tlab_take(struct tlab *tlab)
{
    stack_slot *top = PEEK(tlab->top);
    char *chunk = PEEK(top[-1]);
    uint64_t zero;
    if (LIKELY(chunk)) {
        if (UNLIKELY((zero = without_key(chunk, tlab->key)) != 0))
            return NULL;
        STORE_RELEASE(tlab->top, top - 1);
        uintptr_t ahead = (uintptr_t)PEEK(top[-3]);
        prefetch_to_write((void *)ahead);
        prefetch_to_write((void *)(ahead + tlab->chunk_size - 1));
    } else {
        chunk = PEEK(tlab->next);
        if (UNLIKELY(chunk == PEEK(tlab->end)) ||
            UNLIKELY((zero = without_key(chunk, tlab->key)) != 0))
            return NULL;
        char *next = chunk + tlab->chunk_size;
        STORE_RELEASE(tlab->next, next);
        __builtin_prefetch(next + tlab->chunk_size);
        __builtin_prefetch(next + 2 * (size_t)tlab->chunk_size - 1);
        ASSUME(chunk != NULL);
    }
    /* A fork must not find a chunk in the tlab without its key. */
    atomic_signal_fence(memory_order_seq_cst);
    write_key(chunk, zero);
    return chunk;
}

/* The same, but NULL only if it is empty. */
FAST_PATH void *tlab_take_or_refuse(struct tlab *tlab)
{
    void *chunk = tlab_take(tlab);
    if (UNLIKELY(!chunk && LOAD(LOAD(tlab->top)[-1])))
        pfa_keys_refuse(LOAD(LOAD(tlab->top)[-1]));
    if (UNLIKELY(!chunk && LOAD(tlab->next) != LOAD(tlab->end)))
        pfa_keys_refuse(LOAD(tlab->next));
    return chunk;
}

/* For a chunk that is not to be sampled. NULL leaves it to a slow path. */
FAST_PATH void *tlab_take_granted(struct tlab *tlab)
{
    void *chunk;
    if (LIKELY(--tlab->grants >= 0) && LIKELY(chunk = tlab_take(tlab)))
        return chunk;
    /* Keeps the compiler from holding the old count in a register. */
    atomic_signal_fence(memory_order_seq_cst);
    tlab->grants++;
    return NULL;
}

static inline size_t tlab_recent_count(const struct tlab *tlab)
{
    return ((uintptr_t)LOAD(tlab->top) - (uintptr_t)LOAD(tlab->bottom)) / sizeof(stack_slot);
}

static inline size_t tlab_capacity(const struct tlab *tlab)
{
    return (size_t)(tlab->ceiling - LOAD(tlab->bottom));
}

static inline bool tlab_is_full(const struct tlab *tlab)
{
    return LOAD(tlab->top) == tlab->ceiling;
}

/* A chunk beside a long-lived sample leaves the fast path at every free. On top of the stack it
 * could do that millions of times, so now and then such a chunk goes back to its slab. Counts
 * such a free, and returns whether the tlab is to keep the chunk. */
static inline bool tlab_count_diverted_free(struct tlab *tlab)
{
    enum { FREES_PER_EVICTION = 16 };
    return tlab_is_full(tlab) || ++tlab->diverted_frees % FREES_PER_EVICTION != 0;
}

static inline bool tlab_region_has(const struct tlab *tlab, const void *chunk)
{
    uintptr_t next = (uintptr_t)LOAD(tlab->next);
    return (uintptr_t)chunk - next < (uintptr_t)LOAD(tlab->end) - next;
}

static inline void tlab_set_region(struct tlab *tlab, char *next, char *end)
{
    STORE_RELEASE(tlab->sequence, LOAD(tlab->sequence) | 1);
    STORE_RELEASE(tlab->next, next);
    STORE_RELEASE(tlab->end, end);
    STORE_RELEASE(tlab->sequence, LOAD(tlab->sequence) + 1);
}

struct heap;

/* Makes it empty, with no room and no gap drawn. */
void pfa_tlab_open(struct tlab *tlab, unsigned size_class);

/* Searches its stack and its region. */
bool pfa_tlab_holds(const struct tlab *tlab, const void *chunk);

/* Debits one allocation, and returns whether it is to be sampled. Otherwise it renews the grants.
 */
bool pfa_tlab_debit(struct heap *heap, struct tlab *tlab);

/* Counts an operation that needed a rack, and gives the tlab more room if those come fast. */
void pfa_tlab_note_miss(struct heap *heap, struct tlab *tlab);

struct obtained {
    void *chunk;  /* NULL for want of memory */
    bool is_zero; /* known to be */
};

/* Fills an empty tlab of a small class, and returns the first chunk. */
struct obtained pfa_tlab_refill(struct heap *heap, struct tlab *tlab);

/* Takes a small chunk when the stack is full. Returns how many bytes went back to the racks. */
size_t pfa_tlab_overflow(struct heap *heap, struct tlab *tlab, void *chunk);

/* Returns one trade's worth of its chunks to their slabs, or false if it has none. */
bool pfa_tlab_return_some(struct heap *heap, struct tlab *tlab);

/* Returns them all. The second also gives up its room. */
void pfa_tlab_empty(struct heap *heap, struct tlab *tlab);
void pfa_tlab_close(struct heap *heap, struct tlab *tlab);

/* Sends each class's next malloc to the slow path. The samples still fall where they would have. */
void pfa_tlab_revoke_all(struct heap *heap);

/* The same, but forgets the gaps that were drawn. */
void pfa_tlab_reset_all(struct heap *heap);
