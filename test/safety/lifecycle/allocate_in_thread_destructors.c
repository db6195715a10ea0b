/* A thread may allocate in every round of key destructors, or for the first time in the last
 * round, without leaving its allocator state behind. */
#include "test/safety/support.h"

#include <limits.h>

enum { THREADS = 1000 };

static pthread_key_t key;
static bool only_in_last_round, bypasses_pthread_create;

static void use_heap(void)
{
    for (size_t size = 16; size <= 8 * KIB; size *= 2)
        free(filled_block(size));
}

static void destructor(void *value)
{
    intptr_t rounds_left = (intptr_t)value - 1;
    if (rounds_left == 0 || !only_in_last_round)
        use_heap();
    pthread_setspecific(key, (void *)rounds_left);
}

static void body(void)
{
    if (!only_in_last_round) {
        use_heap();
        CHECK(strerror(-1)); /* libc frees this text after all destructors have run. */
    }
    pthread_setspecific(key, (void *)PTHREAD_DESTRUCTOR_ITERATIONS);
}

static void run_threads(int count)
{
    for (int i = 0; i < count; i++)
        (bypasses_pthread_create ? run_in_c11_thread : run_in_thread)(body);
}

static void check_growth(void)
{
    use_heap(); /* The allocator creates its key first, so ours runs after it. */
    CHECK(pthread_key_create(&key, destructor) == 0);
    run_threads(10);
    require_true_thread_costs();
    run_threads(WARM_UP_THREADS);
    long before = resident_bytes();
    run_threads(THREADS);
    CHECK_AT_MOST((resident_bytes() - before) / THREADS, KIB);
}

SCENARIO(in_every_round)
{
    check_growth();
}

SCENARIO(only_in_the_last_round)
{
    only_in_last_round = true;
    check_growth();
}

SCENARIO(only_in_the_last_round_of_a_c11_thread)
{
    only_in_last_round = bypasses_pthread_create = true;
    check_growth();
}
