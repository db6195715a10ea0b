/* The contended half of the mutex. */
#include "alloc/base/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* About a microsecond: longer than most critical sections, shorter than a sleep and a wake. */
enum { SPINS = 2000 };

THREAD_LOCAL bool pfa_holds_every_lock;
THREAD_LOCAL volatile int pfa_locks_held;

static void futex(struct lock *lock, int operation, uint32_t value)
{
    int errno_before = errno;
    syscall(SYS_futex, &lock->state, operation, value, NULL, NULL, 0);
    errno = errno_before;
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
