/* The library's own mathematics, beside libm's. */
#include "profile/support/math.h"
#include "test/support/support.h"

#include <math.h>

static void assert_close(double value, double expected)
{
    assert_true(fabs(value - expected) <= 1e-9 * fabs(expected));
}

static void each_function_agrees_with_libm_over_its_whole_range(void **state)
{
    for (int step = -6000; step < 6000; step++) {
        double x = pow(1.01, step);
        assert_close(natural_log(x), log(x));
        assert_close(one_minus_exp_of_minus(x), -expm1(-x));
        assert_close(square_root(x), sqrt(x));
    }
    assert_close(natural_log(1 - 0x1p-53), -0x1p-53);
    assert_true(square_root(0) == 0 && square_root(-1e-9) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_agrees_with_libm_over_its_whole_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
