/* The contended half of the mutex, and the taking of every lock for fork. */
#include "alloc/base/lock.h"

#include "alloc/base/kernel.h"

#include <linux/futex.h>

/* About a microsecond: longer than most critical sections, shorter than a sleep and a wake. */
enum { SPINS = 2000 };
/* In all, longer than the fork of a large process holds the locks. */
enum { NAPS = 250, NAP_NANOSECONDS = NANOSECONDS_PER_MILLISECOND };

THREAD_LOCAL bool pfa_holds_every_lock;
THREAD_LOCAL volatile int pfa_locks_held;

static void futex(struct lock *lock, int operation, uint32_t value)
{
    SYSTEM_CALL(futex, (long)&lock->state, operation, value);
}

void pfa_lock_wait(struct lock *lock)
{
    if (pfa_holds_every_lock)
        return;
    for (int spin = 0; spin < SPINS; spin++) {
        if (LOAD(lock->state) == LOCK_FREE && lock_grab(lock))
            return;
    }
    while (atomic_exchange(&lock->state, LOCK_CONTENDED) != LOCK_FREE)
        futex(lock, FUTEX_WAIT_PRIVATE, LOCK_CONTENDED);
}

void pfa_lock_wake(struct lock *lock)
{
    futex(lock, FUTEX_WAKE_PRIVATE, 1);
}

extern INTERNAL const struct ranked_locks first_ranked[] __asm__("__start_pfa_ranked_locks");
extern INTERNAL const struct ranked_locks past_ranked[] __asm__("__stop_pfa_ranked_locks");

__asm__(".hidden __start_pfa_ranked_locks, __stop_pfa_ranked_locks");

static void for_each_lock(void (*apply)(struct lock *))
{
    for (enum lock_rank rank = 0; rank < LOCK_RANKS; rank++) {
        for (const struct ranked_locks *locks = first_ranked; locks < past_ranked; locks++) {
            for (size_t i = 0; locks->rank == rank && i < locks->count; i++)
                apply((struct lock *)((char *)locks->first + i * locks->stride));
        }
    }
}

static bool comes_free(const struct lock *lock)
{
    /* A thread waits only once for a lock that stays held. */
    static THREAD_LOCAL const struct lock *stuck;
    for (int nap = 0; nap < NAPS; nap++) {
        for (int spin = 0; spin < SPINS; spin++) {
            if (LOAD(lock->state) == LOCK_FREE) {
                stuck = stuck == lock ? NULL : stuck;
                return true;
            }
        }
        if (stuck == lock)
            return false;
        /* Not on the lock's own word, where it would use up another thread's wake. */
        SYSTEM_CALL(futex, (long)&(uint32_t){ 0 }, FUTEX_WAIT_PRIVATE, 0,
                    (long)&(struct timespec){ .tv_nsec = NAP_NANOSECONDS });
    }
    stuck = lock;
    return false;
}

bool pfa_locks_come_free(enum lock_rank first, enum lock_rank last)
{
    for (const struct ranked_locks *locks = first_ranked; locks < past_ranked; locks++) {
        for (size_t i = 0; locks->rank >= first && locks->rank <= last && i < locks->count; i++) {
            if (!comes_free((struct lock *)((char *)locks->first + i * locks->stride)))
                return false;
        }
    }
    return true;
}

void pfa_lock_everything(void)
{
    for_each_lock(lock_acquire);
    pfa_holds_every_lock = true;
}

void pfa_unlock_everything(void)
{
    pfa_holds_every_lock = false;
    for_each_lock(lock_release);
}
