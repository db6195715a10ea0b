/* Which classes count as scratch, on made-up times. */
#include "alloc/heap/scratch.h"
#include "test/support/support.h"

enum { PLENTY = 1000, MINUTE = 60000 };

/* Returns the time at the end. */
static uint32_t take_samples(struct scratch_watch *watch, uint32_t now, unsigned per_millisecond,
                             unsigned kept_one_in)
{
    for (unsigned i = 1; i <= PLENTY; i++) {
        pfa_scratch_note_sample(watch, watch, now + i / per_millisecond);
        if (i % kept_one_in != 0)
            watch->live_sample = NULL;
    }
    return now + PLENTY / per_millisecond;
}

static void only_fast_samples_that_all_die_young_widen_the_rate(void **state)
{
    struct scratch_watch scratch = { 0 }, slow = { 0 }, queue = { 0 };
    take_samples(&scratch, 0, 100, UINT32_MAX);
    take_samples(&slow, 0, 1, UINT32_MAX);
    take_samples(&queue, 0, 100, 30);
    assert_int_equal(scratch.doublings, 6);
    assert_int_equal(slow.doublings, 0);
    assert_int_equal(queue.doublings, 0);
}

static void a_loop_that_slows_down_is_sampled_as_before(void **state)
{
    struct scratch_watch watch = { 0 };
    pfa_scratch_note_sample(&watch, &watch, take_samples(&watch, 0, 100, UINT32_MAX) + 1000);
    assert_int_equal(watch.doublings, 0);
}

static void a_class_that_grows_stays_narrow_for_a_minute(void **state)
{
    struct scratch_watch watch = { 0 };
    uint32_t now = take_samples(&watch, 0, 100, UINT32_MAX);
    watch.expects_miss = true;
    assert_false(pfa_scratch_note_miss(&watch, now));
    assert_true(pfa_scratch_note_miss(&watch, now));
    now = take_samples(&watch, now + MINUTE / 2, 100, UINT32_MAX);
    assert_int_equal(watch.doublings, 0);
    take_samples(&watch, now + MINUTE / 2, 100, UINT32_MAX);
    assert_int_equal(watch.doublings, 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_fast_samples_that_all_die_young_widen_the_rate),
        cmocka_unit_test(a_loop_that_slows_down_is_sampled_as_before),
        cmocka_unit_test(a_class_that_grows_stays_narrow_for_a_minute),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
