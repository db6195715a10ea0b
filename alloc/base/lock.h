/* A small mutex that needs no initialisation, keeps errno and is no cancellation point. */
#pragma once

#include "alloc/base/base.h"

struct lock {
    _Atomic uint32_t state;
};

enum { LOCK_FREE, LOCK_HELD, LOCK_CONTENDED };

/* The order in which locks may be waited for, outermost first. Two of one rank are never nested. */
enum lock_rank {
    RANK_ACCOUNTS,
    RANK_THREADS,
    RANK_RECORDS, /* the recorder's small tables: the hook, tags, the timeline, the peak */
    RANK_SHORTCUTS,
    RANK_MODULES,
    RANK_RULES,
    RANK_STACK_DEPOT,
    RANK_REGISTRY,
    RANK_RACK,
    RANK_SEGMENTS,
    RANK_POOL,
    RANK_METADATA,
    LOCK_RANKS,
};

struct ranked_locks {
    struct lock *first;
    uint32_t count, stride;
    enum lock_rank rank;
};

/* Only the section's bounds are ever named, which lld's --gc-sections does not count as a use. */
#if __has_attribute(retain)
#define KEPT_BY_LINKER __attribute__((used, retain))
#else
#define KEPT_BY_LINKER __attribute__((used))
#endif

/* Beside its definition, has fork hold a lock: RANK_LOCK(pfa_tags_lock, RANK_RECORDS); */
#define RANK_LOCK(lock, rank) RANK_LOCKS(lock, 1, 0, rank)
#define RANK_LOCKS(first, count, stride, rank)                                         \
    KEPT_BY_LINKER __attribute__((section("pfa_ranked_locks"),                         \
                                  aligned(sizeof(void *)))) static struct ranked_locks \
    NUMBERED(ranked, __LINE__) = { &(first), count, stride, rank }
#define NUMBERED(name, number) JOIN_TOKENS(name, number)
#define JOIN_TOKENS(first, second) first##second

void pfa_lock_everything(void);
void pfa_unlock_everything(void);

/* Between the first two, a thread borrows the locks of a fork instead of waiting for them. It must
 * then allocate only under a lock of glibc's that the fork has yet to take. The third is for the
 * child, which has no thread to give them back. */
void pfa_begin_borrowing(void);
void pfa_end_borrowing(void);
void pfa_forget_borrower(void);

/* Waits until each lock of these ranks has been seen free, and gives up after a quarter of a
 * second. For a caller that may have stopped the other threads, as a garbage collector does, or
 * that may be the child of a fork that ran no handlers. */
bool pfa_locks_come_free(enum lock_rank first, enum lock_rank last);
/* Whether no lock of these ranks was held as it was looked at. Never waits. */
bool pfa_locks_look_free(enum lock_rank first, enum lock_rank last);

/* Set while this thread holds or borrows every lock for fork, so that it can still allocate. */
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
