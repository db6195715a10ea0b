/* The live bytes and their peak, against a plain counter. */
#include "profalloc.h"
#include "profile/record/peak.h"
#include "profile/record/size_buckets.h"
#include "profile/record/timeline.h"
#include "test/support/support.h"

#include <pthread.h>

static uint64_t live, highest, seed = 3;
static size_t mistakes, ties;

static void fall(uint64_t bytes)
{
    peak_prepare_fall();
    pfa_peak_fall(bytes);
}

/* Each thread leaves credit behind in its own shard. */
static void *rise_and_fall(void *unused)
{
    for (int i = 0; i < 500; i++) {
        uint64_t bytes = 1 + next_random(&seed) % 3;
        if (live >= bytes && next_random(&seed) % 100 < 49) {
            live -= bytes;
            fall(bytes);
        } else {
            live += bytes;
            ties += live == highest;
            mistakes += pfa_peak_rise(bytes, 0) != (live >= highest ? live : 0);
            highest = GREATER(highest, live);
        }
        mistakes += pfa_live_bytes() != live || pfa_peak_bytes() != highest;
    }
    return unused;
}

static void peaks_and_ties_are_exact_across_threads(void **state)
{
    profalloc_set_sample_rate(0);
    live = pfa_live_bytes();
    highest = pfa_peak_bytes();
    pfa_peak_rise(highest - live, 0);
    live = highest;
    for (int i = 0; i < 40; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, rise_and_fall, NULL);
        pthread_join(thread, NULL);
    }
    assert_int_equal(mistakes, 0);
    assert_true(ties > 10);
}

static void *rise_by_tens(void *unused)
{
    for (int i = 0; i < 1000; i++)
        pfa_peak_rise(10, 0);
    return unused;
}

static void a_heap_that_only_grows_takes_no_lock_and_its_peak_is_exact(void **state)
{
    pfa_peak_rise(pfa_peak_bytes() - pfa_live_bytes(), 0);
    uint64_t expected = pfa_peak_bytes() + 20000;
    pthread_t thread;
    pthread_create(&thread, NULL, rise_by_tens, NULL);
    pthread_join(thread, NULL);
    lock_acquire(&pfa_credit_lock);
    rise_by_tens(NULL);
    lock_release(&pfa_credit_lock);
    assert_int_equal(pfa_peak_bytes(), expected);
    fall(5000);
    assert_int_equal(pfa_peak.highest, expected);
    assert_int_equal(pfa_live_bytes(), expected - 5000);
}

static void *burst(void *unused)
{
    pfa_peak_rise(GIB, 0);
    fall(GIB);
    return unused;
}

static void a_peak_waits_for_a_stalled_collector_and_is_not_lost(void **state)
{
    pthread_t thread;
    lock_acquire(&pfa_credit_lock);
    pthread_create(&thread, NULL, burst, NULL);
    while (pfa_credit_lock.state != LOCK_CONTENDED)
        sched_yield();
    lock_release(&pfa_credit_lock);
    pthread_join(thread, NULL);
    assert_int_equal(pfa_peak_bytes(), pfa_live_bytes() + GIB);
}

static _Atomic bool is_done;

/* Only ever one block at a time, freed by one thread and allocated by the next. */
static void *pass_the_block(void *turn_lock)
{
    for (int i = 0; i < 20000; i++) {
        pthread_mutex_lock(turn_lock);
        pfa_peak_rise(4 * GIB, 0);
        fall(4 * GIB);
        pthread_mutex_unlock(turn_lock);
    }
    is_done = true;
    return NULL;
}

static void blocks_that_were_never_live_together_never_count_together(void **state)
{
    pthread_mutex_t turn_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_t threads[2];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, pass_the_block, &turn_lock);
    while (!is_done)
        pfa_peak_rise(1, 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_in_range(pfa_peak_bytes(), 4 * GIB, 4 * GIB + pfa_live_bytes());
}

static void *leave_credit(void *unused)
{
    pfa_peak_rise(1, 0);
    fall(1);
    return unused;
}

/* Processors fetch both lines of a pair, so such threads would take turns. */
static void no_two_threads_write_one_pair_of_cache_lines(void **state)
{
    pfa_peak_collect();
    for (int i = 0; i < 8; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, leave_credit, NULL);
        pthread_join(thread, NULL);
    }
    uintptr_t last_pair = (uintptr_t)&pfa_peak.claimed / (2 * CACHE_LINE);
    size_t written = 0;
    for (size_t i = 0; i < PEAK_SHARDS; i++) {
        if (pfa_peak.shards[i].credit == 0)
            continue;
        assert_int_not_equal((uintptr_t)&pfa_peak.shards[i] / (2 * CACHE_LINE), last_pair);
        last_pair = (uintptr_t)&pfa_peak.shards[i] / (2 * CACHE_LINE);
        written++;
    }
    assert_int_equal(written, 8);
}

static void the_timeline_keeps_its_shape_as_its_spacing_doubles(void **state)
{
    const uint64_t hour = 3600 * (uint64_t)NANOSECONDS_PER_SECOND, origin = pfa_time_origin();
    uint64_t before = pfa_live_bytes();
    timeline_advance(origin + hour);
    pfa_peak_rise(1000, 0);
    struct timeline timeline = pfa_timeline;
    pfa_timeline_fill(&timeline, 3 * hour, pfa_live_bytes());
    assert_in_range(timeline.count, TIMELINE_POINTS / 2, TIMELINE_POINTS);
    assert_int_equal(timeline.count, 3 * hour / timeline.spacing + 1);
    for (size_t i = timeline.count / 4; i < timeline.count; i++)
        assert_int_equal(timeline.bytes[i], before + (i * timeline.spacing > hour ? 1000 : 0));
}

static void each_bucket_ends_at_its_limit(void **state)
{
    assert_int_equal(bucket_of(0), 0);
    for (unsigned bucket = 0; bucket + 1 < SIZE_BUCKETS; bucket++) {
        assert_int_equal(bucket_of(bucket_limits[bucket]), bucket);
        assert_int_equal(bucket_of(bucket_limits[bucket] + 1), bucket + 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peaks_and_ties_are_exact_across_threads),
        cmocka_unit_test(a_heap_that_only_grows_takes_no_lock_and_its_peak_is_exact),
        cmocka_unit_test(a_peak_waits_for_a_stalled_collector_and_is_not_lost),
        cmocka_unit_test(blocks_that_were_never_live_together_never_count_together),
        cmocka_unit_test(no_two_threads_write_one_pair_of_cache_lines),
        cmocka_unit_test(the_timeline_keeps_its_shape_as_its_spacing_doubles),
        cmocka_unit_test(each_bucket_ends_at_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
