/* A slot is the run of the pool's units that one guarded chunk has:
 *
 *     | closed page | padding  CHUNK | closed pages |       or, to catch underflows,
 *     | closed page | CHUNK  padding | closed pages |
 *
 * Slots are taken in address order, round and round, so an address is used again as late as can be.
 * A freed slot is closed and waits in a queue. Its bytes are first copied aside, so that a program
 * which uses them can go on; 48 bytes then cost 48, and not a page.
 *
 * All is under the guards' lock, but for pfa_slot_at and the atomic fields. */
#pragma once

#include "alloc/base/os.h"
#include "alloc/base/profiler_hooks.h"

#include <sys/queue.h>

enum slot_state {
    SLOT_LIVE,
    SLOT_BEING_FREED, /* still open, while the profiler ends its sample */
    SLOT_FREED,
};

struct slot {
    TAILQ_ENTRY(slot) freed_queue, reopened_queue;
    char *start;
    size_t bytes;
    char *_Atomic chunk; /* NULL in a slot that was made for a wild access */
    _Atomic size_t size; /* as requested */
    uint64_t saved_at;   /* the place of the copy of its bytes */
    struct guard_event allocated, freed;
    struct site_record *site;
    _Atomic enum slot_state state;
    bool is_all_open;  /* after a fault */
    bool was_reopened; /* since its free */
    bool is_kept;      /* its addresses are never used again */
};

struct slot_limits {
    size_t pool_bytes;
    size_t freed_slots;
    size_t saved_bytes;
};

/* Fills in the pool's place in pfa_guard_status. */
bool pfa_slots_start(struct slot_limits limits);

/* NULL if no slot has the address, which is in the pool. */
struct slot *pfa_slot_at(const void *address);

/* The first at or after the address, or NULL. */
struct slot *pfa_slot_from(const char *address);

/* A live slot whose chunk's pages are open, or NULL. The closed pages reach `usable` bytes past the
 * chunk's start at least. */
struct slot *pfa_slot_take(size_t size, size_t usable, size_t alignment, bool is_at_start);

/* Closes it, and lets the oldest freed slots go. */
void pfa_slot_retire(struct slot *slot);

/* Opens the whole of the address's slot, a freed chunk with its bytes if they are still kept. */
bool pfa_slot_open_around(const void *address);

/* For a caller that cannot take the lock. The page reads as zeros. */
bool pfa_slot_open_stray_page(const void *address);

struct page_range {
    char *start;
    size_t size;
};

/* An empty chunk has a page too. */
static inline struct page_range pages_of_chunk(const struct slot *slot)
{
    size_t page = pfa_os_page_size();
    uintptr_t chunk = (uintptr_t)LOAD(slot->chunk), start = align_down(chunk, page);
    return (struct page_range){ (char *)start,
                                align_up(chunk + GREATER(LOAD(slot->size), 1), page) - start };
}

/* A program may protect or advise on the pages of a chunk that starts on one, or covers one. */
static inline bool may_have_advice(const struct slot *slot)
{
    size_t page = pfa_os_page_size();
    return (uintptr_t)LOAD(slot->chunk) % page == 0 || LOAD(slot->size) >= page;
}
