/* Fork handlers may allocate, and may wait for a thread that is allocating, whether they were
 * registered before the first allocation or after it. */
#include "test/safety/support.h"

enum { FORKS = 20 };

static pthread_mutex_t program_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int handler_calls;
/* Keeps the other thread from taking the lock back again and again. */
static atomic_bool is_fork_waiting;

static void allocate(void)
{
    churn();
    free(must_malloc(8 * MIB));
    handler_calls++;
}

static void allocate_in_a_thread(void)
{
    run_in_thread(allocate);
}

static void lock(void)
{
    is_fork_waiting = true;
    pthread_mutex_lock(&program_lock);
    is_fork_waiting = false;
    allocate();
}

static void unlock(void)
{
    allocate();
    pthread_mutex_unlock(&program_lock);
}

static void allocate_under_lock(void)
{
    if (is_fork_waiting)
        return;
    pthread_mutex_lock(&program_lock);
    churn();
    free(must_malloc(8 * MIB));
    pthread_mutex_unlock(&program_lock);
}

static void register_handlers(const char *kind)
{
    if (strstr(kind, "allocate"))
        CHECK(pthread_atfork(allocate, allocate, allocate) == 0);
    else if (strstr(kind, "lock"))
        CHECK(pthread_atfork(lock, unlock, unlock) == 0);
    else if (strstr(kind, "thread"))
        CHECK(pthread_atfork(allocate_in_a_thread, allocate_in_a_thread, allocate_in_a_thread) ==
              0);
}

static void register_early(int count, char **arguments)
{
    if (count > 1 && strstr(arguments[1], "early"))
        register_handlers(arguments[1]);
}
BEFORE_CONSTRUCTORS(register_early);

static void fork_often(void)
{
    repeat_in_thread(allocate_under_lock);
    for (int i = 0; i < FORKS; i++)
        run_in_child(churn);
    stop_repeating();
    CHECK(handler_calls == 2 * FORKS);
}

static void register_late_and_fork(const char *kind)
{
    churn();
    register_handlers(kind);
    fork_often();
}

SCENARIO(early_handlers_allocate)
{
    fork_often();
}

SCENARIO(early_handlers_take_a_lock)
{
    fork_often();
}

SCENARIO(early_handlers_wait_for_a_thread)
{
    fork_often();
}

SCENARIO(late_handlers_allocate)
{
    register_late_and_fork(__func__);
}

SCENARIO(late_handlers_take_a_lock)
{
    register_late_and_fork(__func__);
}

SCENARIO(late_handlers_wait_for_a_thread)
{
    register_late_and_fork(__func__);
}

/* glibc grows its table of handlers with malloc, under a lock that fork takes between handlers. */
enum { HANDLERS_BEFORE_GROWTH = 48, HEAD_STARTS = 200 };
static atomic_bool is_registrar_ready;
static int head_start;

static void do_nothing(void)
{
}

static void signal_registrar(void)
{
    is_fork_waiting = true;
}

static void *register_during_fork(void *unused)
{
    is_registrar_ready = true;
    while (!is_fork_waiting)
        sched_yield();
    for (volatile int spin = 0; spin < head_start * 10; spin++)
        continue;
    for (int i = 0; i < HANDLERS_BEFORE_GROWTH; i++)
        CHECK(pthread_atfork(NULL, NULL, do_nothing) == 0);
    return unused;
}

static void race_one_fork(void)
{
    CHECK(pthread_atfork(signal_registrar, NULL, NULL) == 0);
    for (int i = 0; i < HANDLERS_BEFORE_GROWTH - 2; i++)
        CHECK(pthread_atfork(NULL, NULL, do_nothing) == 0);
    pthread_t registrar = start_thread(register_during_fork, NULL);
    while (!is_registrar_ready)
        sched_yield();
    run_in_child(do_nothing);
    join_thread(registrar);
}

SCENARIO(many_are_added_while_a_fork_is_under_way)
{
    /* An emulator forks slowly. */
    for (head_start = 0; head_start < HEAD_STARTS; head_start += is_emulated() ? 50 : 1)
        run_in_child(race_one_fork);
}
