/* Threads doze and wake while another purges their idle slabs. No live byte may be lost. */
#include "alloc/base/kernel.h"
#include "alloc/heap/idle.h"
#include "alloc/pages/purge.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DOZERS = 8, NAPS = 3, BLOCKS = 400, LONGEST_DOUBLING = 13 };

static _Atomic size_t damaged_blocks, purged_blocks, finished_dozers, purges;

struct block {
    unsigned char *bytes;
    size_t size;
};

static void fill(struct block *block, uint64_t *seed)
{
    block->size = 1 + next_random(seed) % ((size_t)16 << next_random(seed) % LONGEST_DOUBLING);
    block->bytes = memset(malloc(block->size), 1, block->size);
}

static void check(const struct block *block)
{
    damaged_blocks += memchr(block->bytes, 0, block->size) != NULL;
}

/* Long enough for a mark to ripen, however the threads are scheduled. */
static void nap(void)
{
    for (int half = 0; half < 2; half++) {
        for (size_t seen = purges; purges < seen + 2;)
            usleep(1000);
        if (half == 0)
            usleep(AGEING_PERIOD / 1000 * 6 / 10);
    }
}

static void *doze(void *seed_bits)
{
    uint64_t seed = (uintptr_t)seed_bits;
    struct block blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        fill(&blocks[i], &seed);
    for (int round = 0; round < NAPS; round++) {
        size_t step = 1 + next_random(&seed) % 4;
        const void *freed[BLOCKS] = { 0 };
        for (size_t i = 0; i < BLOCKS; i++) {
            if (i % step != 0 || step == 1) {
                freed[i] = blocks[i].bytes;
                free(blocks[i].bytes);
            }
        }
        nap();
        for (size_t i = 0; i < BLOCKS; i++) {
            const struct slab *slab = slab_of(freed[i]);
            purged_blocks += slab && LOAD(slab->state) == SLAB_CURRENT &&
                             pfa_os_resident_bytes(freed[i], blocks[i].size) == 0;
        }
        for (size_t i = 0; i < BLOCKS; i++) {
            if (freed[i])
                fill(&blocks[i], &seed);
            else
                blocks[i].bytes = realloc(blocks[i].bytes, blocks[i].size);
            check(&blocks[i]);
        }
    }
    for (size_t i = 0; i < BLOCKS; i++) {
        check(&blocks[i]);
        free(blocks[i].bytes);
    }
    finished_dozers++;
    return NULL;
}

static void only_free_chunks_are_purged_from_idle_slabs(void **state)
{
    pthread_t dozers[DOZERS];
    profalloc_set_sample_rate(16 * KIB);
    for (uintptr_t i = 0; i < DOZERS; i++)
        assert_int_equal(pthread_create(&dozers[i], NULL, doze, (void *)(i + 1)), 0);
    for (; finished_dozers < DOZERS; purges++) {
        pfa_idle_slabs_purge();
        usleep(100);
    }
    for (size_t i = 0; i < DOZERS; i++)
        pthread_join(dozers[i], NULL);
    assert_int_equal(damaged_blocks, 0);
    assert_true(purged_blocks > 0);
}

#define MEDIUM_SIZE (16 * KIB)

static _Thread_local const char *hold_at;
static _Atomic bool is_purge_held, has_refilled;

/* Stops the purger between its look at the bitmaps and the purge, and gives the owner time. */
long pfa_system_call(long number, const long arguments[6])
{
    if (number == SYS_madvise && arguments[2] == MADV_DONTNEED && hold_at &&
        (uintptr_t)hold_at - (uintptr_t)arguments[0] < (size_t)arguments[1]) {
        is_purge_held = true;
        for (int wait = 0; wait < 200 && !has_refilled; wait++)
            usleep(1000);
    }
    return enter_kernel(number, arguments);
}

static void *purge_until_held(void *address)
{
    for (hold_at = address; !is_purge_held; usleep(1000))
        pfa_idle_slabs_purge();
    return NULL;
}

/* Together these make more than the allowance. */
static void *leave_slabs_idle(void *barrier)
{
    for (size_t size = 8 * KIB; size <= LARGEST_SMALL_SIZE; size += size / 8)
        free(malloc(size));
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    return NULL;
}

static void a_refill_waits_for_a_purge_that_is_under_way(void **state)
{
    enum { IDLERS = 4, COUNT = 24 };
    pthread_t idlers[IDLERS], purger;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, IDLERS + 1);
    profalloc_set_sample_rate(0);
    for (size_t i = 0; i < IDLERS; i++)
        pthread_create(&idlers[i], NULL, leave_slabs_idle, &barrier);
    pthread_barrier_wait(&barrier);
    char *first = malloc(MEDIUM_SIZE);
    pthread_create(&purger, NULL, purge_until_held, first + COUNT / 2 * MEDIUM_SIZE);
    while (!is_purge_held)
        usleep(1000);

    /* No upkeep, which would wait for the lock too. */
    pfa_heap->ticks_until_upkeep = INT_MAX;
    char *blocks[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = memset(malloc(MEDIUM_SIZE), 1, MEDIUM_SIZE);
    has_refilled = true;
    pthread_join(purger, NULL);
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < IDLERS; i++)
        pthread_join(idlers[i], NULL);
    for (size_t i = 0; i < COUNT; i++) {
        assert_null(memchr(blocks[i], 0, MEDIUM_SIZE));
        free(blocks[i]);
    }
    free(first);
    pfa_heap->ticks_until_upkeep = 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refill_waits_for_a_purge_that_is_under_way),
        cmocka_unit_test(only_free_chunks_are_purged_from_idle_slabs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
