/* The contended half of the mutex, and the taking of every lock for fork. */
#include "alloc/base/lock.h"

#include "alloc/base/kernel.h"

#include <linux/futex.h>

/* About a microsecond: longer than most critical sections, shorter than a sleep and a wake. */
enum { SPINS = 2000 };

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
