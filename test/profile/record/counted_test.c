/* Under sampling, the allocator's own counts give the live total and the peak. */
#include "profalloc.h"
#include "profile/record/sampler.h"
#include "profile/support/options.h"
#include "test/support/support.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RATE = 512 * KIB, MOST_BLOCKS = 400000 };
static void *blocks[MOST_BLOCKS];

static void free_blocks(void)
{
    for (size_t i = 0; i < MOST_BLOCKS; i++) {
        free(blocks[i]);
        blocks[i] = NULL;
    }
}

static struct profalloc_usage usage_of(const char *tag, struct profalloc_memory *memory)
{
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    struct profalloc_usage usage = tag ? (struct profalloc_usage){ 0 } : *snapshot->total;
    for (size_t i = 0; tag && i < snapshot->type_count; i++) {
        if (snapshot->types[i]->name && strcmp(snapshot->types[i]->name, tag) == 0)
            usage = *snapshot->types[i]->usage;
    }
    if (memory)
        *memory = *snapshot->memory;
    profalloc_free_snapshot(snapshot);
    return usage;
}

static void assert_near(double bytes, double truth)
{
    print_message("%.2f MiB for %.2f\n", bytes / MIB, truth / MIB);
    assert_true(fabs(bytes - truth) <= fmax(0.03 * truth, MIB));
}

static void a_heap_with_few_samples_has_its_true_total(void **state)
{
    enum { COUNT = 20000, SIZE = 1000 };
    for (int round = 0; round < 5; round++) {
        for (size_t i = 0; i < COUNT; i++)
            blocks[i] = memset(malloc(SIZE), 1, SIZE);
        struct profalloc_memory memory;
        struct profalloc_usage total = usage_of(NULL, &memory);
        assert_near(total.live.bytes, COUNT * SIZE);
        assert_near(total.live.bytes, (double)memory.live);
        assert_true(total.at_peak.bytes >= total.live.bytes - 1);
        assert_true(total.allocated.bytes >= total.live.bytes - 1);
        free_blocks();
    }
}

static void a_spike_on_a_churning_heap_is_the_peak(void **state)
{
    enum { COUNT = 10000, SIZE = 3600, SPIKE = 4 * MIB };
    for (size_t i = 0; i < 50 * (size_t)COUNT; i++) {
        free(blocks[i % COUNT]);
        blocks[i % COUNT] = profalloc_calloc_typed(1, SIZE, 1, "steady");
        if (i == 25 * (size_t)COUNT)
            free(profalloc_calloc_typed(1, SPIKE, 1, "spike"));
    }
    free_blocks();
    assert_near(usage_of(NULL, NULL).at_peak.bytes, COUNT * SIZE + SPIKE);
    assert_near(usage_of("spike", NULL).at_peak.bytes, SPIKE);
    struct profalloc_amount steady = usage_of("steady", NULL).at_peak;
    assert_true(steady.bytes_margin > 0 && steady.bytes_margin < 4 * MIB);
    assert_true(fabs(steady.bytes - COUNT * SIZE) <= steady.bytes_margin);
}

enum { THREADS = 100, EACH = 3000, SMALL = 200 };

static void *fill_and_end(void *first)
{
    for (size_t i = 0; i < EACH; i++)
        ((void **)first)[i] = realloc(malloc(SMALL / 4), SMALL);
    return NULL;
}

/* Chunks are counted by one thread and discounted by another. */
static void the_count_does_not_drift_as_threads_come_and_go(void **state)
{
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < THREADS; i++) {
            pthread_t thread;
            assert_int_equal(pthread_create(&thread, NULL, fill_and_end, blocks + i * EACH), 0);
            pthread_join(thread, NULL);
        }
        free_blocks();
        void *growing = NULL;
        for (size_t size = KIB; size < 40 * MIB; size += size / 3)
            growing = realloc(growing, size);
        free(growing);
    }
    assert_near(usage_of(NULL, NULL).at_peak.bytes, THREADS * EACH * SMALL);
}

static void survivors_pin_no_more_than_is_free(void **state)
{
    for (int round = 0; round < 6; round++) {
        for (size_t i = 0; i < MOST_BLOCKS; i++)
            blocks[i] = memset(malloc(256), 1, 256);
        for (size_t i = 0; i < MOST_BLOCKS; i++) {
            if (i % 50 != 0) {
                free(blocks[i]);
                blocks[i] = NULL;
            }
        }
        struct profalloc_memory memory;
        assert_true(usage_of(NULL, &memory).pinned.bytes <= (double)memory.slab_free + 1);
        free_blocks();
    }
}

static void margins_allow_for_small_chunks_beside_large_ones(void **state)
{
    enum { LARGE = 10, TINY = 10000, TRIALS = 40 };
    int misses = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (size_t i = 0; i < LARGE + TINY; i++)
            blocks[i] = malloc(i < LARGE ? 8 * MIB : 16);
        struct profalloc_amount live = usage_of(NULL, NULL).live;
        misses += fabs(live.count - (LARGE + TINY)) > live.count_margin + 100;
        for (size_t i = 0; i < LARGE + TINY; i++)
            free(blocks[i]);
    }
    assert_in_range(misses, 0, TRIALS / 10);
}

/* Its first tenth is old, and the rest is new. */
static void a_block_that_realloc_grows_keeps_the_age_of_its_bytes(void **state)
{
    PROFALLOC_SCOPED_TAG("buffer");
    void *buffer = malloc(8 * MIB);
    usleep(20000);
    double least_age = usage_of("buffer", NULL).oldest_age;
    for (size_t size = 8 * MIB; size <= 80 * MIB; size += MIB)
        buffer = realloc(buffer, size);
    struct profalloc_usage grown = usage_of("buffer", NULL);
    assert_true(grown.oldest_age > least_age && grown.mean_age < grown.oldest_age - least_age / 2);
    free(buffer);
}

int main(void)
{
    pfa_options.symbolizer = "";
    pfa_options.has_seed = true;
    pfa_sampler_start();
    profalloc_set_sample_rate(RATE);
    /* In this order each peak is higher than the last. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_heap_with_few_samples_has_its_true_total),
        cmocka_unit_test(a_spike_on_a_churning_heap_is_the_peak),
        cmocka_unit_test(the_count_does_not_drift_as_threads_come_and_go),
        cmocka_unit_test(survivors_pin_no_more_than_is_free),
        cmocka_unit_test(margins_allow_for_small_chunks_beside_large_ones),
        cmocka_unit_test(a_block_that_realloc_grows_keeps_the_age_of_its_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
