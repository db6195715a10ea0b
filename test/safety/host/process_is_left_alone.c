/* The library starts no thread, installs no handler, keeps no descriptor, loads no library and is
 * no cancellation point. The driver checks of every scenario that it prints nothing. */
#include "test/safety/support.h"

#include <dlfcn.h>
#include <sys/resource.h>

static void use_everything(void)
{
    for (int i = 0; i < 20; i++)
        churn();
    free(realloc(must_malloc(5 * MIB), 64 * MIB));
    malloc_trim(0);
    run_in_child(churn);
    report();
}

SCENARIO(no_thread_is_started)
{
    long own_threads = is_emulated() ? count_entries("/proc/self/task") : 1;
    use_everything();
    CHECK(count_entries("/proc/self/task") == own_threads);
}

SCENARIO(no_handler_is_installed)
{
    stack_t signal_stack;
    use_everything();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    }
    CHECK(sigaltstack(NULL, &signal_stack) == 0 && signal_stack.ss_flags == SS_DISABLE);
}

SCENARIO(no_descriptor_is_kept)
{
    enum { STANDARD_STREAMS = 3, FOR_THE_LISTING = 1 };
    if (!scenario_argument) {
        for (int descriptor = STANDARD_STREAMS; descriptor < FD_SETSIZE; descriptor++)
            close(descriptor);
        if (!is_emulated())
            restart("with nothing inherited");
    }
    use_everything();
    run_in_thread(churn);
    CHECK(count_entries("/proc/self/fd") == STANDARD_STREAMS + FOR_THE_LISTING);
}

SCENARIO(no_library_is_loaded)
{
    use_everything();
    CHECK(!dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_NOLOAD));
    CHECK(!dlopen("libstdc++.so.6", RTLD_NOW | RTLD_NOLOAD));
    CHECK(!dlopen("libm.so.6", RTLD_NOW | RTLD_NOLOAD));
}

SCENARIO(no_descriptor_is_needed)
{
    void *frames[2];
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }) == 0);
    run_in_thread(churn);
    void *block = must_malloc(100);
    CHECK(!is_rate_one() || stack_of(block, frames, COUNT_OF(frames)) == COUNT_OF(frames));
    free(block);
}

SCENARIO(a_pending_dlerror_is_kept)
{
    CHECK(!dlopen("/nonexistent", RTLD_NOW));
    run_in_thread(churn);
    churn();
    CHECK(dlerror());
}

static void *allocate_while_cancelled(void *is_done)
{
    pthread_cancel(pthread_self());
    free(realloc(must_malloc(5 * MIB), 64 * MIB));
    churn();
    malloc_trim(0);
    *(bool *)is_done = true;
    pthread_testcancel();
    return NULL;
}

SCENARIO(malloc_is_no_cancellation_point)
{
    bool is_done = false;
    CHECK(join_thread(start_thread(allocate_while_cancelled, &is_done)) == PTHREAD_CANCELED);
    CHECK(is_done);
}

SCENARIO(a_cancelled_reporter_leaves_no_lock_held)
{
    for (useconds_t delay = 1; delay < 10000; delay *= 1000) {
        pthread_t thread = repeat_in_thread(report);
        usleep(delay);
        pthread_cancel(thread);
        stop_repeating();
    }
    use_everything();
}
