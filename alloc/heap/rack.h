/* A rack is a set of slabs under one lock. Each thread draws chunks from one rack, in batches, and
 * returns each chunk to the rack that has its slab. There are a few racks for each processor,
 * however many threads there are, and no slab ever waits for a thread that idles.
 *
 *     From               When                                          To
 *     PARTIAL            its last free chunk is drawn                  FULL
 *     FULL               a sixteenth of its chunks are back            PARTIAL
 *     PARTIAL            upkeep finds that it has long gone undrawn    IDLE
 *     IDLE               an eighth more are back, or it is needed      PARTIAL
 *     any                no chunk is out                               CACHED, or destroyed
 *     CACHED             it is needed                                  PARTIAL
 */
#pragma once

#include "alloc/heap/density.h"
#include "alloc/slab/chunk_header.h"

enum { MOST_RACKS = 64, RACKS_PER_PROCESSOR = 4 };

/* A rack's slabs of one class. Each list is oldest first. */
struct shelf {
    struct slab *partial, *idle, *cached;
    uint32_t with_room; /* how many are partial or idle */
    bool is_dense;      /* it has filled a slab of chunks up to a page */
    struct density density;
};

/* Under its lock, but for the atomic fields' readers. */
struct rack {
    _Alignas(LINE_PAIR) struct lock lock;
    /* Slabs change racks, so only the sums of the next three over all racks mean anything. */
    _Atomic size_t small_out_bytes; /* of the small chunks that are live or in tlabs */
    _Atomic size_t large_out_bytes; /* the same of large ones, but not huge; added to atomically */
    _Atomic size_t slab_bytes;      /* the resident part of the small slabs that are not cached */
    _Atomic size_t stranded_bytes;  /* of its idle slabs: free, but no purge can return them */
    _Atomic size_t cached_bytes;
    _Atomic size_t reserved_cache; /* its part of pfa_reserves.slab_caches; at least cached_bytes */
    size_t earned_cache;
    bool has_refused_slab;
    struct spare_headers spares;
    struct shelf shelves[CLASSES];
    size_t threads; /* under the registry's lock */
};

extern INTERNAL struct rack pfa_racks[MOST_RACKS];
/* Those from this one on have never had a thread. */
extern INTERNAL _Atomic unsigned pfa_racks_in_use;
/* Counts the sweeps of upkeep. */
extern INTERNAL struct quiet_word pfa_sweep_number;

static inline unsigned rack_number(const struct rack *rack)
{
    return (unsigned)(rack - pfa_racks);
}

/* For a counter with one writer at a time. */
static inline void add_to(_Atomic size_t *counter, size_t change)
{
    STORE(*counter, LOAD(*counter) + change);
}

/* Locks the rack of a slab in which the caller has a chunk out, and returns it. */
static inline struct rack *lock_rack_of(const struct slab *slab)
{
    for (;;) {
        struct rack *rack = &pfa_racks[LOAD(slab->rack)];
        lock_acquire(&rack->lock);
        /* Pairs with the release by which a slab changes racks. */
        if (LIKELY(rack == &pfa_racks[LOAD_ACQUIRE(slab->rack)]))
            return rack;
        lock_release(&rack->lock);
    }
}

/* What a refill asks for, and what it gets: a run of neighbours or else scattered chunks. */
struct draw {
    unsigned size_class;
    size_t longest_run, most_scattered; /* at least 1 */
    bool marks;                         /* each chunk for a header */
    struct tlab *tlab;                  /* gets all of a run but its first chunk, as its region */
    char *run;                          /* NULL if they are scattered */
    /* A chunk of several pages that was blank comes alone, and gets no key: the program may never
     * touch its first page. */
    bool is_blank, is_zero;
    void *scattered[CHUNKS_PER_WORD]; /* in the order in which to hand them out */
};

/* Returns how many chunks it got, which is 0 for want of memory. */
size_t pfa_rack_draw(struct rack *rack, struct draw *draw);

/* Takes back small chunks of one class that have their keys and no live sample. Overwrites the
 * array. */
void pfa_rack_return(void **chunks, size_t count);

/* The next three run under the rack's lock. */

/* Takes a slab off its list. Frees then leave it alone, and nothing is drawn from it. */
void pfa_rack_take_away(struct rack *rack, struct slab *slab);

/* Files a small slab that is away as `state` (partial or idle), unless it is empty. If it is and
 * the cache has no room, adds it to `emptied`, a chain through `next`. */
void pfa_rack_file(struct rack *rack, struct slab *slab, enum slab_state state,
                   struct slab **emptied);

/* Releases the lock, then destroys the chain. That purges nothing yet. */
void pfa_rack_unlock_and_destroy(struct rack *rack, struct slab *emptied);
