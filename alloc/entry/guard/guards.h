/* Puts some chunks between inaccessible pages, so that a bad access to one faults. docs/guards.md
 * says what the user sees.
 *
 *   guards.c      a guarded chunk's life, and what each fault means
 *   rationing.c   which allocations are guarded
 *   slots.c       where the chunks lie, and how long the freed ones stay
 *   protection.c  makes pages accessible or not
 *
 * To the profile and the scan a guarded chunk is a slab of one, with the size of the class that it
 * would have had. That slab has no tlab, so free's fast path refuses it without a test of its own.
 */
#pragma once

#include "alloc/heap/heap.h"

static inline bool guards_are_on(void)
{
    return UNLIKELY(pfa_guard_status.mode != GUARD_OFF);
}

/* Whether the address is in the pool. It need not be a chunk's. */
static inline bool is_guarded(const void *address)
{
    return UNLIKELY((uintptr_t)address - pfa_guard_status.pool_start < pfa_guard_status.pool_size);
}

/* Runs once, before any other thread. Returns false if it could not reserve the pool. */
bool pfa_guards_start(const struct guard_options *options);

/* For a thread that has a heap. Both return true if it now sends each malloc to pfa_guard_allocate.
 * The second is for each renewal of grants, and seldom reads the clock. */
bool pfa_guard_try_looking(void);
extern INTERNAL THREAD_LOCAL int pfa_renewals_until_look;

static inline bool guard_begins_looking(void)
{
    if (pfa_renewals_until_look == 0)
        return pfa_guard_try_looking();
    pfa_renewals_until_look--;
    return false;
}

/* A zeroed chunk that is yet to be offered for sampling; or NULL, for one that is not guarded. */
void *pfa_guard_allocate(size_t size, size_t alignment, const void *caller);

/* The rest take any address in the pool. */
void pfa_guard_free(void *address, const void *caller);

/* The requested size, so that a program never takes the padding for its own. 0 if no chunk starts
 * there. The second also makes a freed chunk readable, for realloc to copy. */
size_t pfa_guarded_size(const void *address);
size_t pfa_guarded_size_to_copy(const void *address);

/* Whether it is in a live chunk's pages, which only the program can have protected. Takes no lock.
 */
bool pfa_guard_is_programs_page(const void *address);

/* For the signal handler: reports the access, and makes the address accessible. Returns false if
 * running the instruction again would be of no use. A caller that has signals blocked may not wait
 * for a lock, whose holder a collector may have stopped; nothing is then done until the next try.
 */
bool pfa_guard_handle_access(const void *address, enum fault_access access, const void *instruction,
                             bool may_wait);

/* Reports the live chunks whose padding has been written to. */
void pfa_guard_check_at_exit(void);
