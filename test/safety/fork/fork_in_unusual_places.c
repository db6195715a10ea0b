/* fork in a signal handler, and a vfork child that allocates before its thread ever has. */
#include "test/safety/support.h"

#include <sys/time.h>
#include <sys/wait.h>

static volatile sig_atomic_t forks, is_child;

/* NOLINTBEGIN(bugprone-signal-handler): all of it is safe in a handler under glibc. */
static void arm_timer(void)
{
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 1 }, NULL);
}

/* The child returns into the malloc that was interrupted. */
static void fork_in_handler(int number)
{
    (void)number;
    int errno_before = errno;
    pid_t child = fork();
    is_child = child == 0;
    if (!is_child) {
        expect_success(child);
        forks++;
        arm_timer();
    }
    errno = errno_before;
}
/* NOLINTEND(bugprone-signal-handler) */

static void fork_from_interrupted_calls(bool child_goes_on)
{
    enum { SLOTS = 64 };
    void *blocks[SLOTS] = { 0 };
    uint64_t seed = 1;
    signal(SIGPROF, fork_in_handler);
    for (arm_timer(); forks < (is_emulated() ? 10 : 60) && !is_child;) {
        size_t slot = random_below(&seed, SLOTS);
        free(blocks[slot]);
        blocks[slot] = must_malloc(1 + random_below(&seed, 3 * MIB));
    }
    signal(SIGPROF, SIG_IGN);
    if (is_child && child_goes_on)
        churn();
    if (is_child)
        _exit(0);
    for (size_t i = 0; i < SLOTS; i++)
        free(blocks[i]);
}

SCENARIO(a_handler_forks_in_the_middle_of_malloc)
{
    fork_from_interrupted_calls(true);
}

static void do_nothing(void)
{
}

SCENARIO(the_same_in_a_program_that_has_had_threads)
{
    run_in_thread(do_nothing);
    fork_from_interrupted_calls(false);
}

static atomic_bool has_vforked, is_over;

static void churn_with_own_marks(unsigned char mark)
{
    enum { COUNT = 50, SIZE = 32 };
    void *blocks[COUNT];
    for (int round = 0; round < 200; round++) {
        for (size_t i = 0; i < COUNT; i++)
            blocks[i] = memset(must_malloc(SIZE), mark, SIZE);
        sched_yield();
        for (size_t i = 0; i < COUNT; i++) {
            check_filled(blocks[i], SIZE, mark);
            free(blocks[i]);
        }
    }
}

static void *allocate_first_in_a_vfork_child(void *unused)
{
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t child = vfork();
    if (child == 0) {
        free(must_malloc(100));
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    expect_success(child);
    for (has_vforked = true; !is_over;)
        churn_with_own_marks(1);
    return unused;
}

static void churn_as_a_later_thread(void)
{
    churn_with_own_marks(2);
}

/* Enough later threads that the library looks for heaps whose threads are gone. */
SCENARIO(a_thread_keeps_the_heap_that_its_vfork_child_made)
{
    pthread_t first = start_thread(allocate_first_in_a_vfork_child, NULL);
    while (!has_vforked)
        sched_yield();
    for (int i = 0; i < 30; i++)
        run_in_thread_that_stays(churn_as_a_later_thread);
    is_over = true;
    join_thread(first);
}
