/* The samples' clock, on a simulated processor whose time passes only as the test says. */
#include "alloc/base/os.h"
#include "test/support/support.h"

static uint64_t true_time = NANOSECONDS_PER_SECOND, interruption, readings;

static uint64_t read_counter(void)
{
    return true_time * 26 / 10;
}

static uint64_t read_system_clock(void)
{
    readings++;
    true_time += 25 + interruption;
    return true_time;
}

#define __builtin_ia32_rdtsc read_counter
#define pfa_os_time read_system_clock
#define pfa_sample_time simulated_sample_time
#include "profile/record/clock.c" /* NOLINT(bugprone-suspicious-include) */

static void it_stays_within_its_stated_error_through_bursts_pauses_and_interruptions(void **state)
{
    enum { SAMPLES = 200000 };
    uint64_t seed = 1;
    for (int i = 0; i < SAMPLES; i++) {
        uint64_t event = next_random(&seed) % 2000;
        true_time += event == 0 ? next_random(&seed) % (3 * NANOSECONDS_PER_MILLISECOND) : 200;
        interruption = event % 4 == 2 ? 50000 : 0;
        uint64_t before = true_time, time = simulated_sample_time();
        assert_in_range(time, before - SAMPLE_CLOCK_ERROR, true_time + SAMPLE_CLOCK_ERROR);
    }
    print_message("%lu readings of the system's clock\n", (unsigned long)readings);
#ifdef __x86_64__
    assert_true(readings < SAMPLES / 4);
#else
    (void)read_counter;
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_stays_within_its_stated_error_through_bursts_pauses_and_interruptions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
