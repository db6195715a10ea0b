/* Signals that the program blocks stay pending, new threads inherit its mask, and a handler that
 * interrupts malloc can take a backtrace. */
#include "test/safety/support.h"

#include <execinfo.h>
#include <sys/wait.h>

enum { INTERRUPTIONS = 200 };

static const int blocked[] = { SIGHUP, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGPROF };
static sigset_t mask;
static sem_t interrupted;

static void block_signals(void)
{
    sigemptyset(&mask);
    for (size_t i = 0; i < COUNT_OF(blocked); i++)
        sigaddset(&mask, blocked[i]);
    CHECK(pthread_sigmask(SIG_SETMASK, &mask, NULL) == 0);
}

static void check_mask(void)
{
    sigset_t current;
    churn();
    CHECK(pthread_sigmask(SIG_SETMASK, NULL, &current) == 0);
    for (int number = 1; number < NSIG; number++)
        CHECK(sigismember(&current, number) == sigismember(&mask, number));
}

SCENARIO(blocked_signals_stay_pending)
{
    churn(); /* Any helper thread has been started by now. */
    block_signals();
    for (size_t i = 0; i < COUNT_OF(blocked); i++)
        kill(getpid(), blocked[i]);
    run_in_thread(churn);
    report();
    for (size_t i = 0; i < COUNT_OF(blocked); i++)
        CHECK(sigtimedwait(&mask, NULL, &(struct timespec){ 0 }) > 0);
}

SCENARIO(masks_are_kept_and_inherited)
{
    block_signals();
    report();
    check_mask();
    run_in_thread(check_mask);
    run_in_child(check_mask);
}

static void take_backtrace(int number)
{
    void *frames[32];
    (void)number;
    CHECK(backtrace(frames, COUNT_OF(frames)) > 0);
    sem_post(&interrupted);
}

SCENARIO(a_handler_that_interrupts_malloc_can_unwind)
{
    sem_init(&interrupted, 0, 0);
    take_backtrace(0); /* The first call loads the unwinder. */
    CHECK(sigaction(SIGURG, &(struct sigaction){ .sa_handler = take_backtrace }, NULL) == 0);
    pthread_t thread = repeat_in_thread(churn);
    for (int i = 0; i < INTERRUPTIONS; i++) {
        sem_wait(&interrupted);
        usleep(50);
        pthread_kill(thread, SIGURG);
    }
    stop_repeating();
}

SCENARIO(a_report_shows_no_child)
{
    sigset_t pending;
    sigemptyset(&mask);
    sigaddset(&mask, SIGCHLD);
    CHECK(pthread_sigmask(SIG_BLOCK, &mask, NULL) == 0);
    churn();
    report();
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGCHLD));
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
}
