/* Threads that capture the same new stacks at once, while the tables grow, get the same ids. */
#include "test/profile/record/unwind/chain.h"
#include "test/profile/record/unwind/oracle.h"
#include "test/support/support.h"

#include <pthread.h>

enum { THREAD_COUNT = 4, CHAIN_COUNT = 3000, CHAIN_LENGTH = 12 };

struct results {
    const struct stack_record *records[CHAIN_COUNT];
};

static void capture(const void *caller, void *context)
{
    *(const struct stack_record **)context = capture_every_way(caller, LARGEST_STACK_DEPTH);
}

static void *capture_chains(void *argument)
{
    struct results *results = argument;
    for (unsigned i = 0; i < CHAIN_COUNT; i++)
        run_chain(&(struct chain){ i, 0, capture, (void *)&results->records[i] }, CHAIN_LENGTH);
    return NULL;
}

static void racing_threads_get_the_same_whole_stacks(void **state)
{
    static struct results results[THREAD_COUNT];
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, capture_chains, &results[i]), 0);
    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_join(threads[i], NULL);
        assert_memory_equal(&results[i], &results[0], sizeof results[0]);
    }
    for (int i = 0; i < CHAIN_COUNT; i++) {
        const struct stack_record *record = results[0].records[i];
        assert_true(record && !record->is_truncated && record->depth > CHAIN_LENGTH);
    }
}

int main(void)
{
    pfa_capture_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(racing_threads_get_the_same_whole_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
