/* Returns free units to the system, without a thread of its own.
 *
 * What exceeds an allowance goes as it is freed, so a burst leaves even a program that then idles.
 * The allowance grows when such memory is soon needed again, up to the idle bound. The rest goes
 * once it has aged. Every function that purges has the conditions of release.h. */
#pragma once

#include "alloc/pages/segment.h"

/* Memory is purged between one and two periods after it was freed. */
#define AGEING_PERIOD (NANOSECONDS_PER_SECOND / 2)

/* Housekeeping starts no new piece of work after this long in one call. A piece is at most one huge
 * page, which takes less than this again. */
#define LONGEST_STEP (NANOSECONDS_PER_MILLISECOND * 2 / 5)

/* Free memory up to this much stays, whatever the allowance. Set by mallopt. */
extern INTERNAL _Atomic size_t pfa_kept_bytes;

/* What threads and racks have leave to keep free, outside the segments' runs. It counts against the
 * idle bound first, since nobody can take it from a thread that sleeps. */
extern INTERNAL struct reserves {
    _Atomic size_t tlabs, slab_caches;
} pfa_reserves;

static inline size_t reserved_bytes(void)
{
    return LOAD(pfa_reserves.tlabs) + LOAD(pfa_reserves.slab_caches);
}

/* Adds to a reserve unless it would then exceed `most`. */
static inline bool reserve_within(_Atomic size_t *reserve, size_t bytes, size_t most)
{
    size_t before = LOAD(*reserve);
    while (before + bytes <= most) {
        if (atomic_compare_exchange_weak(reserve, &before, before + bytes))
            return true;
    }
    return false;
}

/* A few MiB too low, so that it is seldom written. */
extern INTERNAL struct quiet_word pfa_rough_live_bytes;

/* The process may go idle after any free. So all the free memory that is resident stays within
 * this: 56 MiB and a fifth of the live bytes. The promise is of 64 and a quarter, which leaves room
 * for the allocator's records and for what purging in pieces misses. */
size_t pfa_idle_bound(void);

/* Under the segments' lock. */
void pfa_purge_note_taking(size_t clean_units);

/* Purges what is over the allowance, for one step or in proportion to `freed_bytes`. With none, it
 * waits for no other thread. */
void pfa_purge_excess(size_t freed_bytes);

/* Purges whole pages of a span that is in use, and returns whether they now read as zero. */
bool pfa_purge_within_span(char *start, size_t size);

/* If the program has locked, protected or advised on any of a span, maps it afresh and returns
 * true. glibc unmaps a large block that is freed, and programs count on that to end all such
 * things. */
bool pfa_purge_advice(char *start, size_t size);

/* Call the first once a period, and then the second until it returns true. */
void pfa_purge_start_ageing(void);
bool pfa_purge_aged(uint64_t deadline);

/* Takes as long as it takes. Returns whether any memory or address space went. */
bool pfa_purge_everything(void);

/* For a long span that fitted in no resident hole. Purges as much, where those holes would
 * otherwise raise the peak of RSS. */
void pfa_purge_holes(size_t clean_units);
