/* Numbers as the text report writes them. */
#include "profile/report/text/figures.h"
#include "test/support/support.h"

#include <math.h>

static void sizes_have_three_digits_of_the_largest_unit(void **state)
{
    assert_string_equal(HUMAN_SIZE(0), "0 B");
    assert_string_equal(HUMAN_SIZE(1023), "1023 B");
    assert_string_equal(HUMAN_SIZE(1024), "1 KiB");
    assert_string_equal(HUMAN_SIZE(50175.99999), "49 KiB");
    assert_string_equal(HUMAN_SIZE(1025), "1.00 KiB");
    assert_string_equal(HUMAN_SIZE(-1500), "-1.46 KiB");
    assert_string_equal(HUMAN_SIZE(600000), "586 KiB");
    assert_string_equal(HUMAN_SIZE(1024000), "1000 KiB");
    assert_string_equal(HUMAN_SIZE(0x1p64), "16 EiB");
}

static void rounding_up_carries_into_the_next_digit_or_unit(void **state)
{
    assert_string_equal(HUMAN_SIZE(10239), "10.0 KiB");
    assert_string_equal(HUMAN_SIZE(1048575), "1.00 MiB");
    assert_string_equal(DURATION(0.9999), "1.00 s");
    assert_string_equal(TIME(1.9999999), "2.000000 s");
}

static void durations_run_from_nanoseconds_to_days(void **state)
{
    assert_string_equal(DURATION(42e-9), "42 ns");
    assert_string_equal(DURATION(0.01234), "12.3 ms");
    assert_string_equal(DURATION(90), "1.50 min");
    assert_string_equal(DURATION(3 * 86400), "3 d");
}

static void whole_numbers_are_rounded_and_never_overflow(void **state)
{
    assert_string_equal(WHOLE(2.5), "3");
    assert_string_equal(WHOLE(-0.4), "0");
    assert_string_equal(WHOLE(-7), "-7");
    assert_string_equal(WHOLE(INFINITY), "18446744073709551615");
    assert_string_equal(UNSIGNED(UINT64_MAX), "18446744073709551615");
}

static void shares_are_rounded_down(void **state)
{
    assert_int_equal(pfa_percent(2, 3), 66);
    assert_int_equal(pfa_percent(29, 100), 29);
    assert_int_equal(pfa_percent(1e6 - 1e-7, 1e6), 100);
    assert_int_equal(pfa_percent(0, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_have_three_digits_of_the_largest_unit),
        cmocka_unit_test(rounding_up_carries_into_the_next_digit_or_unit),
        cmocka_unit_test(durations_run_from_nanoseconds_to_days),
        cmocka_unit_test(whole_numbers_are_rounded_and_never_overflow),
        cmocka_unit_test(shares_are_rounded_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
