/* The samples' clock, beside the system's. */
#include "alloc/base/os.h"
#include "profile/record/clock.h"
#include "test/support/support.h"

#include <unistd.h>

static void it_stays_within_its_stated_error_through_bursts_and_pauses(void **state)
{
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        if (next_random(&seed) % 2000 == 0)
            usleep((useconds_t)(next_random(&seed) % 300));
        uint64_t before = pfa_os_time(), time = pfa_sample_time();
        assert_in_range(time, before - SAMPLE_CLOCK_ERROR, pfa_os_time() + SAMPLE_CLOCK_ERROR);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_stays_within_its_stated_error_through_bursts_and_pauses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
