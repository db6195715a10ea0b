/* The figures of one sampled report agree with each other, whatever the samples' luck. */
#include "test/profile/report/text/reading.h"
#include "test/support/support.h"

#include <stdlib.h>
#include <string.h>

enum { SEEDS = 3 };

static const char *report_of(int seed, const char *count, const char *size, const char *every)
{
    return RUN_OK(.program = BUILT("test/profile/report/text/programs/survivors"), .preload = true,
                  .arguments = { count, size, every },
                  .environment = { formatted("PROFALLOC_SEED=%d", seed), "PROFALLOC_SYMBOLIZER=",
                                   "PROFALLOC_SAMPLE_RATE=512k", "PROFALLOC_OUTPUT=stderr" })
        .errors;
}

/* The first number on the line after the one that has `heading`. */
static uint64_t figure_under(const char *report, const char *heading)
{
    assert_contains(report, heading);
    return strtoull(strchr(strstr(report, heading), '\n'), NULL, 10);
}

static void no_more_is_pinned_than_is_resident(void **state)
{
    for (int seed = 1; seed <= SEEDS; seed++) {
        const char *report = report_of(seed, "400000", "256", "50");
        if (seed == 1 || strstr(report, " Pinned "))
            assert_in_range(figure_under(report, " Pinned "), 1, 400000 * 256);
    }
}

static void the_live_total_is_the_live_part_of_rss(void **state)
{
    for (int seed = 1; seed <= SEEDS; seed++) {
        const char *report = report_of(seed, "20000", "1024", "1");
        assert_contains(report, "\n\n19.5 MiB ");
        assert_matches(report, "^Live: .* bytes \\(19.5 MiB");
        assert_matches(report, "^Resident: .* = 19.5 MiB live");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_more_is_pinned_than_is_resident),
        cmocka_unit_test(the_live_total_is_the_live_part_of_rss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
