/* Estimates against known truths, in patterns that have biased other samplers.
 *
 * Each pattern must land within four of its own standard deviations, which a fair sampler misses
 * once in 16,000 seeds; the seed is fixed. Each has 2,500 samples or more, so a bias of 10% fails
 * five times in six, and one of 15% all but always. */
#include "alloc/heap/heap.h"
#include "profalloc.h"
#include "profile/record/sampler.h"
#include "profile/support/options.h"
#include "test/support/support.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_RATE (512 * KIB)

static void *tagged(const char *tag, size_t size)
{
    PROFALLOC_SCOPED_TAG(tag);
    return malloc(size);
}

static struct profalloc_usage usage_in(const struct profalloc_snapshot *snapshot, const char *tag)
{
    for (size_t i = 0; i < snapshot->type_count; i++) {
        if (snapshot->types[i]->name && strcmp(snapshot->types[i]->name, tag) == 0)
            return *snapshot->types[i]->usage;
    }
    return (struct profalloc_usage){ 0 };
}

static struct profalloc_usage usage_of(const char *tag)
{
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    struct profalloc_usage usage = usage_in(snapshot, tag);
    profalloc_free_snapshot(snapshot);
    return usage;
}

static void assert_unbiased(struct profalloc_amount amount, double count, double size)
{
    print_message("%.4f of the truth, from %lu samples\n", amount.bytes / (count * size),
                  (unsigned long)amount.samples);
    assert_true(amount.samples >= 2500);
    assert_true(fabs(amount.bytes - count * size) <= amount.bytes_margin / 1.96 * 4);
    assert_true(fabs(amount.count - count) <= amount.count_margin / 1.96 * 4);
}

static void sites_that_alternate_over_reused_chunks_get_their_own_shares(void **state)
{
    enum { COUNT = 1500000 };
    profalloc_set_sample_rate(DEFAULT_RATE);
    for (int i = 0; i < COUNT; i++) {
        free(tagged("even", 1000));
        free(tagged("odd", 1000));
    }
    assert_unbiased(usage_of("even").allocated, COUNT, 1000);
    assert_unbiased(usage_of("odd").allocated, COUNT, 1000);
}

static void a_small_site_that_follows_a_large_block_gains_nothing(void **state)
{
    enum { COUNT = 100000 };
    profalloc_set_sample_rate(2 * MIB);
    for (int i = 0; i < COUNT; i++) {
        free(tagged("large", 900000));
        free(tagged("after", 70000));
    }
    assert_unbiased(usage_of("large").allocated, COUNT, 900000);
    assert_unbiased(usage_of("after").allocated, COUNT, 70000);
}

static void survivors_among_freed_chunks_are_estimated_fairly(void **state)
{
    enum { COUNT = 100000 };
    static void *kept[COUNT];
    profalloc_set_sample_rate(DEFAULT_RATE);
    for (int i = 0; i < COUNT; i++) {
        free(tagged("passing", 15000));
        kept[i] = tagged("kept", 15000);
    }
    assert_unbiased(usage_of("kept").live, COUNT, 15000);
    assert_true(usage_of("passing").live.bytes == 0);
    for (int i = 0; i < COUNT; i++)
        free(kept[i]);
}

static void *allocate_briefly(void *unused)
{
    for (int i = 0; i < 10; i++)
        free(tagged("brief", 100));
    return unused;
}

/* They end with most of a region debited, and some with a sample due at its end. */
static void short_threads_are_neither_missed_nor_overcounted(void **state)
{
    enum { THREADS = 3000 };
    profalloc_set_sample_rate(1100);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, allocate_briefly, NULL), 0);
        pthread_join(thread, NULL);
    }
    assert_unbiased(usage_of("brief").allocated, THREADS * 10, 100);
}

static void a_realloc_in_place_counts_as_a_whole_allocation(void **state)
{
    enum { COUNT = 500000 };
    profalloc_set_sample_rate(DEFAULT_RATE);
    PROFALLOC_SCOPED_TAG("resized");
    void *chunk = NULL;
    for (int i = 0; i < COUNT; i++)
        chunk = realloc(chunk, 3000);
    free(chunk);
    assert_unbiased(usage_of("resized").allocated, COUNT, 3000);
}

static void estimates_hold_across_changes_of_rate(void **state)
{
    enum { COUNT = 400000 };
    uint64_t seed = 5;
    for (int i = 0; i < COUNT; i++) {
        if (i % 50 == 0)
            profalloc_set_sample_rate(500 + next_random(&seed) % 8000);
        else if (i % 7 == 0)
            profalloc_enable();
        free(tagged("changing", 40));
    }
    assert_unbiased(usage_of("changing").allocated, COUNT, 40);
}

static const size_t busy_sizes[] = { 40, 3000, 40000, 400000 };

static void *allocate_around_a_pause(void *pause)
{
    for (size_t i = 0; i < 10000; i++)
        free(malloc(busy_sizes[i % COUNT_OF(busy_sizes)]));
    void *resized = malloc(40);
    pthread_barrier_wait(pause);
    pthread_barrier_wait(pause);
    PROFALLOC_SCOPED_TAG("woken");
    free(realloc(resized, 41));
    for (size_t i = 0; i < COUNT_OF(busy_sizes); i++)
        free(malloc(busy_sizes[i]));
    return NULL;
}

static void a_new_rate_reaches_another_thread_at_its_next_allocation(void **state)
{
    pthread_barrier_t pause;
    pthread_barrier_init(&pause, NULL, 2);
    profalloc_set_sample_rate(0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, allocate_around_a_pause, &pause), 0);
    pthread_barrier_wait(&pause);
    profalloc_set_sample_rate(1);
    pthread_barrier_wait(&pause);
    pthread_join(thread, NULL);
    assert_int_equal(usage_of("woken").allocated.samples, 1 + COUNT_OF(busy_sizes));
}

/* 1,200 trials put a true 95% within 92-98% for all but one seed in 100,000. */
static void margins_cover_the_truth_at_thirty_expected_samples(void **state)
{
    enum { TRIALS = 1200, COUNT = 1000, SIZE = 64, EXPECTED_SAMPLES = 30 };
    static void *kept[COUNT];
    profalloc_set_sample_rate(COUNT * SIZE / EXPECTED_SAMPLES);
    for (int trial = 0; trial < TRIALS; trial++) {
        const char *tag = formatted("trial %d", trial);
        for (int i = 0; i < COUNT; i++)
            kept[i] = tagged(tag, SIZE);
        for (int i = 0; i < COUNT; i++)
            free(kept[i]);
    }
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct profalloc_amount amount = usage_in(snapshot, formatted("trial %d", trial)).allocated;
        covered += fabs(amount.bytes - COUNT * SIZE) <= amount.bytes_margin;
    }
    profalloc_free_snapshot(snapshot);
    print_message("covered in %.1f%% of trials\n", 100.0 * covered / TRIALS);
    assert_in_range(covered, TRIALS * 92 / 100, TRIALS * 98 / 100);
}

static void the_extreme_rates_record_nothing(void **state)
{
    const uint64_t rates[] = { 0, UINT64_MAX };
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        profalloc_set_sample_rate(rates[i]);
        assert_int_equal(profalloc_get_sample_rate(), rates[i]);
        for (size_t size = 1; size < 100 * MIB; size *= 2)
            free(tagged("unseen", size));
    }
    assert_int_equal(usage_of("unseen").allocated.samples, 0);
}

static const char *run_growing_heap(const char *count, const char *seed)
{
    return RUN_OK(.program = BUILT("test/profile/record/programs/growing_heap"),
                  .arguments = { count }, .environment = { seed })
        .output;
}

static void a_thousand_allocations_are_exact_and_then_the_rate_widens(void **state)
{
    assert_string_equal(run_growing_heap("1000", NULL), "exact at 1: 1000000\n");
    const char *output = run_growing_heap("1000000", "PROFALLOC_SEED=1");
    assert_contains(output, "sampled at 524288: ");
    /* Its standard deviation is 2.2%. */
    assert_in_range(strtoull(strchr(output, ':') + 1, NULL, 10), 920000000, 1080000000);
}

static void a_seed_repeats_a_run_and_without_one_runs_differ(void **state)
{
    const char *seeded = run_growing_heap("50000", "PROFALLOC_SEED=7");
    assert_string_equal(run_growing_heap("50000", "PROFALLOC_SEED=7"), seeded);
    assert_string_not_equal(run_growing_heap("50000", "PROFALLOC_SEED=9"), seeded);
    /* The output follows from the number of samples, so two runs agree about once in 50. */
    const char *unseeded = run_growing_heap("50000", NULL);
    int agreements = 0;
    while (agreements < 5 && strcmp(run_growing_heap("50000", NULL), unseeded) == 0)
        agreements++;
    assert_true(agreements < 5);
}

static double estimate_mixed_sizes(const char *tag, int between_interruptions)
{
    uint64_t seed = 3;
    pfa_sampler_seed_thread(1);
    profalloc_set_sample_rate(5000);
    for (int i = 1; i < 20000; i++) {
        if (i % between_interruptions == 0) {
            pfa_tlab_revoke_all(pfa_heap);
            pfa_heap->pace = 1;
        }
        free(tagged(tag, 1 + next_random(&seed) % 300));
    }
    return usage_of(tag).allocated.bytes;
}

/* Their lengths depend on the clock, and a seed must still repeat a run. */
static void samples_fall_alike_however_long_the_regions_are(void **state)
{
    double undisturbed = estimate_mixed_sizes("undisturbed", INT_MAX);
    assert_true(undisturbed > 0);
    assert_true(estimate_mixed_sizes("interrupted", 97) == undisturbed);
}

int main(void)
{
    pfa_options.has_seed = true;
    pfa_options.symbolizer = "";
    pfa_sampler_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sites_that_alternate_over_reused_chunks_get_their_own_shares),
        cmocka_unit_test(a_small_site_that_follows_a_large_block_gains_nothing),
        cmocka_unit_test(survivors_among_freed_chunks_are_estimated_fairly),
        cmocka_unit_test(short_threads_are_neither_missed_nor_overcounted),
        cmocka_unit_test(a_realloc_in_place_counts_as_a_whole_allocation),
        cmocka_unit_test(estimates_hold_across_changes_of_rate),
        cmocka_unit_test(a_new_rate_reaches_another_thread_at_its_next_allocation),
        cmocka_unit_test(margins_cover_the_truth_at_thirty_expected_samples),
        cmocka_unit_test(the_extreme_rates_record_nothing),
        cmocka_unit_test(a_thousand_allocations_are_exact_and_then_the_rate_widens),
        cmocka_unit_test(a_seed_repeats_a_run_and_without_one_runs_differ),
        cmocka_unit_test(samples_fall_alike_however_long_the_regions_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
