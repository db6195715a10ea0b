/* A thread's allocation buffer (tlab) for one size class. It has three parts:
 *
 *   the recent chunks   a stack of those that the thread freed last, which are still in its cache
 *   the bump region     a run of neighbours, handed out in address order when the stack is empty
 *   the countdown       of bytes until the next sample
 *
 * malloc does not count bytes. It spends grants, each of which was debited from the countdown as
 * one chunk. They stop short of the chunk that will be sampled. */
#pragma once

#include "alloc/base/kernel.h"
#include "alloc/base/profiler_hooks.h"
#include "alloc/slab/slab.h"

enum {
    STACK_SLOTS = 64,
    /* The slots below the bottom of a stack hold NULL, and free looks at two. */
    MOST_RECENT = STACK_SLOTS - 2,
    /* profalloc.h promises that a thread sees a new rate within this many allocations. */
    MOST_GRANTS = 64,
};

/* Aligned to its size, and filled towards its end: so it is full when its top is aligned. */
struct recent_stack {
    void *_Atomic slots[STACK_SLOTS];
};

/* Written by its thread alone. Walkers read the atomic fields. */
struct tlab {
    _Alignas(CACHE_LINE) void *_Atomic *_Atomic top; /* just past the newest recent chunk */
    char *_Atomic next, *_Atomic end;                /* of the bump region */
    int32_t grants;
    uint32_t chunk_size;
    struct countdown countdown;
    _Atomic uint32_t sequence; /* odd while the region is being replaced */

    /* A class earns room by how fast it misses, so that a thread which seldom uses it holds none.
     */
    uint32_t first_miss_time; /* in milliseconds */
    uint8_t misses;
    uint8_t capacity; /* of the stack; a refill takes about as many */
    uint8_t size_class;
    uint8_t counted_free; /* how many small chunks it held when it last traded with a rack */
    bool ends_at_sample;  /* the grants do */
    bool is_recording;    /* every chunk is sampled, so they stay marked while they are here */
    bool is_draining;     /* the stack has overflowed, and no slow malloc has come since */
    bool was_used;        /* since the last ageing */
};

_Static_assert(sizeof(struct tlab) == CACHE_LINE, "see TLAB_OFFSET");

extern INTERNAL struct pool pfa_stack_pool;

FAST_PATH bool is_full(void *_Atomic *top)
{
    return (uintptr_t)top % sizeof(struct recent_stack) == 0;
}

/* Freeing one of the last two chunks again would give it to two callers at once. */
FAST_PATH bool was_just_freed(void *_Atomic *top, const void *chunk)
{
    return UNLIKELY(PEEK(top[-1]) == chunk) || UNLIKELY(PEEK(top[-2]) == chunk);
}

/* Every release on a tlab pairs with the walker's acquire. */
FAST_PATH void tlab_push(struct tlab *tlab, void *_Atomic *top, void *chunk)
{
    STORE(*top, chunk);
    prefetch_to_write(chunk); /* It may be cold, or in the cache of the thread that filled it. */
    STORE_RELEASE(tlab->top, top + 1);
}

/* NULL if the tlab is empty. Prefetches the chunk that is two mallocs away. */
FAST_PATH void *tlab_take(struct tlab *tlab)
{
    void *_Atomic *top = PEEK(tlab->top);
    char *chunk = PEEK(top[-1]);
    if (LIKELY(chunk)) {
        STORE_RELEASE(tlab->top, top - 1);
        prefetch_to_write(PEEK(top[-3]));
        return chunk;
    }
    chunk = PEEK(tlab->next);
    if (UNLIKELY(chunk == PEEK(tlab->end)))
        return NULL;
    char *next = chunk + tlab->chunk_size;
    STORE_RELEASE(tlab->next, next);
    __builtin_prefetch(next + tlab->chunk_size);
    __builtin_prefetch(next + 2 * (size_t)tlab->chunk_size - 1);
    ASSUME(chunk != NULL);
    return chunk;
}

/* The same for a chunk that is not to be sampled: NULL also if no grant is left. */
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
    uintptr_t top = (uintptr_t)PEEK(tlab->top);
    return tlab->capacity - (align_up(top, sizeof(struct recent_stack)) - top) / sizeof(void *);
}

struct heap;

/* Makes it empty, with no room and no gap drawn. */
void pfa_tlab_open(struct tlab *tlab, unsigned size_class);

/* Debits one allocation, and returns whether it is to be sampled. Otherwise it renews the grants.
 */
bool pfa_tlab_debit(struct heap *heap, struct tlab *tlab);

/* Counts an operation that needed a rack, and gives the tlab more room if those come fast. */
void pfa_tlab_note_miss(struct heap *heap, struct tlab *tlab);

/* Fills an empty tlab of a small class. Returns the first chunk, or NULL. */
void *pfa_tlab_refill(struct heap *heap, struct tlab *tlab);

/* Takes a small chunk whatever the state of the stack. */
void pfa_tlab_put(struct heap *heap, struct tlab *tlab, void *chunk);

/* Returns its chunks to their slabs. The second also gives up its room. */
void pfa_tlab_empty(struct heap *heap, struct tlab *tlab);
void pfa_tlab_close(struct heap *heap, struct tlab *tlab);

/* Sends each class's next malloc to the slow path. The samples still fall where they would have. */
void pfa_tlab_revoke_all(struct heap *heap);

/* The same, but forgets the gaps that were drawn. */
void pfa_tlab_reset_all(struct heap *heap);

static inline void tlab_set_region(struct tlab *tlab, char *next, char *end)
{
    STORE_RELEASE(tlab->sequence, LOAD(tlab->sequence) | 1);
    STORE_RELEASE(tlab->next, next);
    STORE_RELEASE(tlab->end, end);
    STORE_RELEASE(tlab->sequence, LOAD(tlab->sequence) + 1);
}
