/* Cores outlive releases, so the records that are read from outside change only with their version.
 */
#include "profile/record/root.h"
#include "test/support/support.h"

/* If this fails, raise RECORDS_VERSION unless no release has it yet, and note the new sum here. */
static void the_layout_is_that_of_its_version(void **state)
{
    static const uint32_t layouts[] = { [1] = 0x8b300285 };
    assert_int_equal(RECORDS_VERSION, COUNT_OF(layouts) - 1);
    assert_int_equal(pfa_records_layout(), layouts[COUNT_OF(layouts) - 1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(the_layout_is_that_of_its_version) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
