/* Chunks that threads have freed and still hold are not live, even if those threads then sleep. */
#include "alloc/base/base.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 32, TABLE_BYTES = 8 * MIB, BATCH = 16, LARGEST = 16 * KIB };

static sem_t done;
static void *volatile kept;

static void *work_and_sleep(void *unused)
{
    void *batch[BATCH];
    for (int round = 0; round < 40; round++) {
        for (size_t size = 64; size <= LARGEST; size += size / 2) {
            for (size_t i = 0; i < BATCH; i++)
                batch[i] = malloc(size);
            for (size_t i = 0; i < BATCH; i++)
                free(batch[i]);
        }
    }
    sem_post(&done);
    while (pause() != 0)
        continue;
    return NULL;
}

static void the_peak_and_the_totals_leave_them_out(void **state)
{
    struct profalloc_totals totals;
    profalloc_set_sample_rate(512 * KIB);
    for (size_t i = 0; i < TABLE_BYTES / 512; i++)
        kept = malloc(512);
    sem_init(&done, 0, 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, work_and_sleep, NULL), 0);
        sem_wait(&done);
    }
    profalloc_get_totals(&totals, sizeof totals);
    assert_in_range(totals.live, TABLE_BYTES - MIB, TABLE_BYTES + MIB);
    assert_in_range(totals.peak, TABLE_BYTES - MIB, TABLE_BYTES + BATCH * LARGEST + MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(the_peak_and_the_totals_leave_them_out) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
