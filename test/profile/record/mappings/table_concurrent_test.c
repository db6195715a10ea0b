/* Mapping beside other threads, signals and forks loses no record and never hangs. */
#include "test/profile/record/mappings/records.h"

#include <pthread.h>
#include <signal.h>

enum { THREADS = 4, ROUNDS = 4000, FORKS = 10 };

static atomic_int missing;

/* The kernel gives each thread the addresses that the others have just unmapped. */
static void *map_and_unmap(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        char *start = map_pages(NULL, 1);
        size_t size = round % 2 ? 3 * PAGE : PAGE;
        start = mremap(start, PAGE, size, MREMAP_MAYMOVE);
        missing += find_records(start, size).bytes < size;
        munmap(start, size);
    }
    return NULL;
}

static void map_once(void)
{
    char *start = map_pages(NULL, 1);
    assert_int_equal(find_records(start, 1).bytes != 0, true);
    assert_int_equal(munmap(start, PAGE), 0);
}

static void threads_that_reuse_addresses_keep_their_records_across_forks(void **state)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, map_and_unmap, NULL), 0);
    for (int i = 0; i < FORKS && !is_emulated(); i++)
        RUN_OK(.function = map_once);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(missing, 0);
    assert_int_equal(find_records(NULL, SIZE_MAX).records, 0);
}

static char *volatile mapped_by_handler;

static void map_in_handler(int number)
{
    mapped_by_handler = mremap(map_pages(NULL, 2), 2 * PAGE, PAGE, 0);
}

static void interrupt_the_library(void)
{
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = map_in_handler }, NULL);
    lock_acquire(&pfa_mapping_table.lock);
    raise(SIGUSR1);
    assert_int_equal(munmap(mapped_by_handler, PAGE), 0);
    lock_release(&pfa_mapping_table.lock);
    raise(SIGUSR1);
    assert_int_equal(find_records(mapped_by_handler, 2 * PAGE).bytes, PAGE);
}

static void a_signal_handler_may_map_whatever_it_interrupts(void **state)
{
    RUN_OK(.function = interrupt_the_library);
}

static void map_while_a_stopped_thread_has_a_lock(void)
{
    assert_true(lock_grab(&pfa_mapping_table.lock));
    for (int i = 0; i < 1000; i++)
        assert_int_equal(munmap(map_pages(NULL, 1), PAGE), 0);
    pfa_mapping_table.lock.state = LOCK_FREE;
    map_once();
}

static void a_collector_may_map_while_it_has_stopped_the_other_threads(void **state)
{
    RUN_OK(.function = map_while_a_stopped_thread_has_a_lock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_reuse_addresses_keep_their_records_across_forks),
        cmocka_unit_test(a_signal_handler_may_map_whatever_it_interrupts),
        cmocka_unit_test(a_collector_may_map_while_it_has_stopped_the_other_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
