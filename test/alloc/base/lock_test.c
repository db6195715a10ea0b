/* The loan of a fork's locks. */
#include "alloc/base/lock.h"
#include "alloc/base/metadata.h"
#include "test/support/support.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 20, LINGER_MICROSECONDS = 20000 };

static atomic_bool has_started, is_locked, has_borrowed, is_returning;

static void await(const atomic_bool *flag)
{
    while (!*flag)
        sched_yield();
}

static void borrow(void)
{
    has_started = true;
    await(&is_locked);
    pfa_begin_borrowing();
    lock_acquire(&pfa_metadata_lock);
    has_borrowed = true;
}

static pthread_t lend_to(void *(*run)(void *))
{
    alarm(PATIENCE_SECONDS);
    pthread_t borrower;
    pthread_create(&borrower, NULL, run, NULL);
    await(&has_started); /* which takes locks */
    pfa_lock_everything();
    is_locked = true;
    await(&has_borrowed);
    return borrower;
}

static void *borrow_and_linger(void *unused)
{
    borrow();
    usleep(LINGER_MICROSECONDS);
    lock_release(&pfa_metadata_lock);
    is_returning = true;
    pfa_end_borrowing();
    return pfa_holds_every_lock ? &is_locked : NULL;
}

static void lend_and_unlock(void)
{
    pthread_t borrower = lend_to(borrow_and_linger);
    void *has_kept_locks;
    pfa_unlock_everything();
    bool has_waited = is_returning;
    pthread_join(borrower, &has_kept_locks);
    _exit(!has_waited || has_kept_locks);
}

static void the_lender_unlocks_only_once_the_locks_are_back(void **state)
{
    RUN_OK(.function = lend_and_unlock);
}

static void *borrow_and_vanish(void *unused)
{
    borrow();
    pause();
    return NULL;
}

static void lend_and_forget(void)
{
    lend_to(borrow_and_vanish);
    pfa_forget_borrower();
    pfa_unlock_everything();
    _exit(!lock_try(&pfa_metadata_lock));
}

static void a_child_does_not_wait_for_a_borrower(void **state)
{
    RUN_OK(.function = lend_and_forget);
}

static void take_a_lock(int signal)
{
    has_started = true;
    await(&is_locked);
    lock_acquire(&pfa_metadata_lock);
    has_borrowed = pfa_holds_every_lock;
    lock_release(&pfa_metadata_lock);
}

static void *be_interrupted(void *unused)
{
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = take_a_lock }, NULL);
    pfa_begin_borrowing();
    (void)raise(SIGUSR1);
    pfa_end_borrowing();
    return NULL;
}

static void lock_beside_a_handler(void)
{
    alarm(PATIENCE_SECONDS);
    pthread_t thread;
    pthread_create(&thread, NULL, be_interrupted, NULL);
    await(&has_started);
    pfa_lock_everything();
    is_locked = true;
    usleep(LINGER_MICROSECONDS);
    pfa_unlock_everything();
    pthread_join(thread, NULL);
    _exit(has_borrowed);
}

static void a_signal_handler_gets_no_loan(void **state)
{
    RUN_OK(.function = lock_beside_a_handler);
}

static void a_borrower_counts_as_holding_a_lock(void **state)
{
    pfa_begin_borrowing();
    int held = pfa_locks_held;
    pfa_end_borrowing();
    assert_int_equal(held, 1);
    assert_int_equal(pfa_locks_held, 0);
}

static void a_held_lock_shows_in_its_own_rank_only(void **state)
{
    lock_acquire(&pfa_metadata_lock);
    bool own_rank = pfa_locks_look_free(RANK_METADATA, RANK_METADATA);
    bool other_ranks = pfa_locks_look_free(RANK_ACCOUNTS, RANK_POOL);
    lock_release(&pfa_metadata_lock);
    assert_false(own_rank);
    assert_true(other_ranks);
    assert_true(pfa_locks_look_free(RANK_ACCOUNTS, RANK_METADATA));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lender_unlocks_only_once_the_locks_are_back),
        cmocka_unit_test(a_child_does_not_wait_for_a_borrower),
        cmocka_unit_test(a_signal_handler_gets_no_loan),
        cmocka_unit_test(a_borrower_counts_as_holding_a_lock),
        cmocka_unit_test(a_held_lock_shows_in_its_own_rank_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
