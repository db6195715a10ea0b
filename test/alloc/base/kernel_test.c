/* The clock is found in any vDSO. */
#include "test/support/support.h"

static void either_kind_of_hash_table_leads_to_the_clock(void **state)
{
    static const char *const styles[] = { "gnu", "sysv" };
    for (size_t i = 0; i < sizeof styles / sizeof *styles; i++) {
        RUN_OK(.shell = "$CC -D_GNU_SOURCE -I. -shared -fPIC -Wl,--hash-style=$1 "
                        "test/alloc/base/vdso.c -o $SCRATCH/vdso.so",
               .arguments = { styles[i] });
        assert_string_equal(RUN_OK(.program = BUILT("test/alloc/base/programs/read_clock"),
                                   .arguments = { scratch_path("vdso.so") })
                                .output,
                            "7000000000");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(either_kind_of_hash_table_leads_to_the_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
