/* A thread heap: one thread's bump regions, and the slabs that it owns. */
#pragma once

#include "alloc/heap/tlab.h"

#include <sys/queue.h>

enum { REMOTE_BATCHES = 64, HEAP_LOCKS = 256 };

struct heap {
    /* Written by its thread alone. */
    struct tlab tlabs[SMALL_CLASSES];
    struct countdown countdown; /* for large chunks and for realloc in place */
    int ticks_until_upkeep;
    uint32_t pace; /* about how many allocations it may make between upkeeps; 0 after a burst */
    uint64_t last_upkeep;
    uint64_t ageing_seen; /* the last period in which it delivered its remote frees */
    size_t filled_bytes;  /* of the new memory that it took on filling a slab */
    _Atomic size_t earned_cache;
    struct spare_records spares;
    struct chunk_set remote_frees[REMOTE_BATCHES];

    /* Under heap_lock, which lets any thread tidy the slabs of one that idles. */
    _Alignas(CACHE_LINE) _Atomic size_t cached_bytes;
    struct slab *full;
    struct slab *partial[SMALL_CLASSES]; /* oldest first, so that frees have time to gather */
    _Atomic uint32_t partial_count[SMALL_CLASSES];
    struct slab *cached[CLASSES];
    uint64_t cached_classes;
    _Atomic bool has_refused_slab;

    /* Under the registry's lock. */
    TAILQ_ENTRY(heap) queue;
    int thread_id;
    void *pool_link;
};

/* The calling thread's heap, or NULL until it needs one. */
extern INTERNAL THREAD_LOCAL struct heap *pfa_heap;

/* Owns the slabs of ended threads until another adopts them. It has no thread. */
extern INTERNAL struct heap pfa_orphanage;

/* Apart from the heaps, because a thread may go to lock a slab's former owner after that heap's
 * memory has gone back to the system. The last is the orphanage's. */
extern INTERNAL struct heap_lock {
    _Alignas(CACHE_LINE) struct lock lock;
} pfa_heap_locks[HEAP_LOCKS + 1];

static inline struct lock *heap_lock(const struct heap *heap)
{
    size_t index = (uintptr_t)heap / sizeof *heap % HEAP_LOCKS;
    return &pfa_heap_locks[heap == &pfa_orphanage ? HEAP_LOCKS : index].lock;
}

static inline void set_thread_heap(struct heap *heap)
{
    pfa_heap = heap;
    pfa_spares = heap ? &heap->spares : NULL;
    pfa_tlabs_offset = heap ? (uintptr_t)heap->tlabs - (uintptr_t)pfa_class_lookup.empty_tlabs : 0;
}

/* Gives the class's empty region a slab with free chunks, and returns it; or NULL. */
struct slab *pfa_heap_replace_slab(struct heap *heap, unsigned size_class);

/* Moves a slab on if it is no longer full, or is empty. Anyone may call it on any descriptor. */
void pfa_heap_reconsider(struct slab *slab);

/* Takes over an orphan if the heap has use for it. */
bool pfa_heap_adopt(struct heap *heap, struct slab *slab);

/* Puts the regions' slabs on their lists. By its thread, or once that is gone. */
void pfa_heap_put_away_slabs(struct heap *heap);

/* Leaves the heap with nothing: its slabs go to the orphanage or back to the segments. */
void pfa_heap_vacate(struct heap *heap);
