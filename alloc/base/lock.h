/* A small mutex that needs no initialisation, keeps errno and is no cancellation point.
 *
 * Order, outermost first: the profiler's locks (see profile/runtime/fork.c), the registry, one
 * thread heap, the orphanage, the segments, one pool, metadata. */
#pragma once

#include "alloc/base/base.h"

struct lock {
    _Atomic uint32_t state;
};

enum { LOCK_FREE, LOCK_HELD, LOCK_CONTENDED };

/* Set while this thread holds every lock for fork, so that other fork handlers can allocate. */
extern INTERNAL THREAD_LOCAL bool pfa_holds_every_lock;

/* Above 0 in a signal handler, this says that taking any lock could wait for ever. */
extern INTERNAL THREAD_LOCAL volatile int pfa_locks_held;

void pfa_lock_wait(struct lock *lock);
void pfa_lock_wake(struct lock *lock);

static inline bool lock_grab(struct lock *lock)
{
    uint32_t expected = LOCK_FREE;
    return atomic_compare_exchange_strong(&lock->state, &expected, LOCK_HELD);
}

static inline bool lock_try(struct lock *lock)
{
    pfa_locks_held++;
    if (lock_grab(lock))
        return true;
    pfa_locks_held--;
    return false;
}

static inline void lock_acquire(struct lock *lock)
{
    pfa_locks_held++;
    if (UNLIKELY(!lock_grab(lock)))
        pfa_lock_wait(lock);
}

static inline void lock_release(struct lock *lock)
{
    if (LIKELY(!pfa_holds_every_lock) && atomic_exchange(&lock->state, LOCK_FREE) == LOCK_CONTENDED)
        pfa_lock_wake(lock);
    pfa_locks_held--;
}
