/* Threads allocate and free while another purges their slabs. No live byte may be lost. */
#include "alloc/heap/heap.h"
#include "alloc/heap/upkeep.h"
#include "profalloc.h"
#include "test/support/every_system_call.h"
#include "test/support/support.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { WORKERS = 4, BLOCKS = 300, LEAST_PURGES = 2000, LONGEST_DOUBLING = 13 };

static _Atomic size_t damaged_blocks, purges;
static _Thread_local bool is_purger;

/* Lets the workers run between the purger's look at a bitmap and the purge that follows. */
long pfa_system_call(long number, const long arguments[6])
{
    if (is_purger && number == SYS_madvise && arguments[2] == MADV_DONTNEED) {
        sched_yield();
        purges++;
    }
    return enter_kernel_visibly(number, arguments);
}

static void *work(void *seed_bits)
{
    uint64_t seed = (uintptr_t)seed_bits;
    struct {
        char *bytes;
        size_t size;
    } blocks[BLOCKS] = { 0 };
    for (bool is_last = false; !is_last; sched_yield()) {
        is_last = purges >= LEAST_PURGES;
        size_t step = 1 + next_random(&seed) % 4;
        for (size_t i = 0; i < BLOCKS; i++) {
            damaged_blocks += blocks[i].bytes && memchr(blocks[i].bytes, 0, blocks[i].size);
            if (i % step != 0 || is_last) {
                free(blocks[i].bytes);
                blocks[i].bytes = NULL;
            } else if (!blocks[i].bytes) {
                size_t limit = (size_t)16 << next_random(&seed) % LONGEST_DOUBLING;
                blocks[i].size = 1 + next_random(&seed) % limit;
                blocks[i].bytes = memset(malloc(blocks[i].size), 1, blocks[i].size);
            }
        }
    }
    return NULL;
}

static void only_free_chunks_are_purged_from_slabs_in_use(void **state)
{
    pthread_t workers[WORKERS];
    profalloc_set_sample_rate(16 * KIB);
    for (uintptr_t i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&workers[i], NULL, work, (void *)(i + 1)), 0);
    is_purger = true;
    for (unsigned turn = 0; purges < LEAST_PURGES; turn++) {
        struct rack *rack = &pfa_racks[turn / SMALL_CLASSES % pfa_racks_in_use];
        lock_acquire(&rack->lock);
        pfa_idle_purge_one(rack, turn % SMALL_CLASSES, 0);
    }
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    assert_int_equal(damaged_blocks, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_free_chunks_are_purged_from_slabs_in_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
