/* The contended half of the mutex, and the taking of every lock for fork. */
#include "alloc/base/lock.h"

#include "alloc/base/kernel.h"

#include <linux/futex.h>
#include <signal.h>

/* About a microsecond: longer than most critical sections, shorter than a sleep and a wake. */
enum { SPINS = 2000 };
/* In all, longer than the fork of a large process holds the locks. */
enum { NAPS = 250, NAP_NANOSECONDS = NANOSECONDS_PER_MILLISECOND };

THREAD_LOCAL bool pfa_holds_every_lock;
THREAD_LOCAL volatile int pfa_locks_held;

/* Of every lock at once. Only their holder moves it from or to NO_OFFER. */
enum { NO_OFFER, OFFERED, LENT };
static atomic_int loan;
static THREAD_LOCAL enum { NEVER_BORROWS, MAY_BORROW, HAS_BORROWED } borrower;
static THREAD_LOCAL uint64_t borrowers_signal_mask;

static void futex(struct lock *lock, int operation, uint32_t value)
{
    SYSTEM_CALL(futex, (long)&lock->state, operation, value);
}

/* Not on a lock's own word, where it would use up another thread's wake. */
static void nap(void)
{
    SYSTEM_CALL(futex, (long)&(uint32_t){ 0 }, FUTEX_WAIT_PRIVATE, 0,
                (long)&(struct timespec){ .tv_nsec = NAP_NANOSECONDS });
}

static uint64_t signal_mask(void)
{
    uint64_t mask = 0;
    SYSTEM_CALL(rt_sigprocmask, SIG_BLOCK, 0, (long)&mask, sizeof mask);
    return mask;
}

static bool change_loan(int from, int to)
{
    return atomic_compare_exchange_strong(&loan, &from, to);
}

static bool grab_soon(struct lock *lock)
{
    for (int spin = 0; spin < SPINS; spin++) {
        if (LOAD(lock->state) == LOCK_FREE && lock_grab(lock))
            return true;
    }
    return false;
}

/* A thread that gets the loan holds no lock of its own, since the lender has them all. */
static void grab_or_borrow(struct lock *lock)
{
    for (; !grab_soon(lock); nap()) {
        if (change_loan(OFFERED, LENT)) {
            borrower = HAS_BORROWED;
            pfa_holds_every_lock = true;
            return;
        }
    }
}

void pfa_lock_wait(struct lock *lock)
{
    if (pfa_holds_every_lock)
        return;
    /* A signal handler, which has another mask, may be running outside glibc's lock. Blocking
     * signals instead would hang a collector that stops threads with one. */
    if (borrower == MAY_BORROW && signal_mask() == borrowers_signal_mask) {
        grab_or_borrow(lock);
    } else if (!grab_soon(lock)) {
        while (atomic_exchange(&lock->state, LOCK_CONTENDED) != LOCK_FREE)
            futex(lock, FUTEX_WAIT_PRIVATE, LOCK_CONTENDED);
    }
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
    for (int naps = 0; naps < NAPS; naps++) {
        for (int spin = 0; spin < SPINS; spin++) {
            if (LOAD(lock->state) == LOCK_FREE) {
                stuck = stuck == lock ? NULL : stuck;
                return true;
            }
        }
        if (stuck == lock)
            return false;
        nap();
    }
    stuck = lock;
    return false;
}

static bool looks_free(const struct lock *lock)
{
    return LOAD(lock->state) == LOCK_FREE;
}

static bool each_lock_passes(bool (*test)(const struct lock *), enum lock_rank first,
                             enum lock_rank last)
{
    for (const struct ranked_locks *locks = first_ranked; locks < past_ranked; locks++) {
        for (size_t i = 0; locks->rank >= first && locks->rank <= last && i < locks->count; i++) {
            if (!test((struct lock *)((char *)locks->first + i * locks->stride)))
                return false;
        }
    }
    return true;
}

bool pfa_locks_come_free(enum lock_rank first, enum lock_rank last)
{
    return each_lock_passes(comes_free, first, last);
}

bool pfa_locks_look_free(enum lock_rank first, enum lock_rank last)
{
    return each_lock_passes(looks_free, first, last);
}

void pfa_lock_everything(void)
{
    for_each_lock(lock_acquire);
    pfa_holds_every_lock = true;
    loan = OFFERED;
}

void pfa_unlock_everything(void)
{
    while (!change_loan(OFFERED, NO_OFFER))
        nap();
    pfa_holds_every_lock = false;
    for_each_lock(lock_release);
}

void pfa_begin_borrowing(void)
{
    pfa_locks_held++; /* so that it waits for no report, which would need the locks */
    borrowers_signal_mask = signal_mask();
    borrower = MAY_BORROW;
}

void pfa_end_borrowing(void)
{
    if (borrower == HAS_BORROWED) {
        pfa_holds_every_lock = false;
        loan = OFFERED;
    }
    borrower = NEVER_BORROWS;
    pfa_locks_held--;
}

void pfa_forget_borrower(void)
{
    change_loan(LENT, OFFERED);
}
