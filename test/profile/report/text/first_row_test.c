/* The first row of the short report is the line that the author has to change, at the default rate.
 * Usage: first_row_test [SOURCE]..., each the name of a file in programs/ that has been built. */
#include "test/profile/report/text/reading.h"
#include "test/support/support.h"

#include <signal.h>
#include <string.h>

#define PROGRAMS "test/profile/report/text/programs/"
#define SETTINGS "PROFALLOC_SEED=1", "PROFALLOC_WRAPPERS=take_zeroed"

static const char *source;

static const char *program(void)
{
    need_source_lines();
    return formatted(BUILT(PROGRAMS "%.*s"), (int)strcspn(source, "."), source);
}

static void assert_first_row(const char *report, const char *fault)
{
    const char *code = read_file(formatted(PROGRAMS "%s", source), NULL);
    const char *before = between(code, "Usage", formatted("/* the %s */", fault));
    size_t line =
        count_occurrences(between(code, "/", "Usage"), "\n") + count_occurrences(before, "\n") + 1;
    const char *row = between(report, "Allocated at\n", "\n");
    if (!strstr(row, formatted(" %s:%zu,", source, line)) &&
        !strstr(row, formatted(" %s:%zu\n", source, line)))
        fail_msg("%s:%zu is not the first row of\n%s", source, line, report);
}

static void of_a_leak(void **state)
{
    struct outcome run = RUN_OK(.program = BUILT("profalloc"), .environment = { SETTINGS },
                                .arguments = { "run", "--leaks", "--", program(), "leak" });
    assert_first_row(run.errors, "leak");
}

static void of_a_peak(void **state)
{
    struct outcome run = RUN_OK(.program = BUILT("profalloc"), .environment = { SETTINGS },
                                .arguments = { "run", "--", program(), "peak" });
    assert_first_row(run.errors, "peak");
}

static void of_a_kill_right_after_a_fast_rise(void **state)
{
    const char *path = scratch_path(formatted("%s.json", source));
    struct outcome run =
        RUN(.program = program(), .arguments = { "kill" }, .preload = true,
            .environment = { SETTINGS, formatted("PROFALLOC_PEAK_OUTPUT=%s", path) });
    assert_int_equal(run.status, 128 + SIGKILL);
    assert_first_row(RUN_OK(.program = BUILT("profalloc"), .arguments = { "report", path }).output,
                     "kill");
}

int main(int count, char **arguments)
{
    static char *usual[] = { "guilty_c.c", "guilty_cxx.cc", NULL };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_a_leak),
        cmocka_unit_test(of_a_peak),
        cmocka_unit_test(of_a_kill_right_after_a_fast_rise),
    };
    int failures = 0;
    for (char **next = count > 1 ? arguments + 1 : usual; (source = *next); next++)
        failures += cmocka_run_group_tests_name(source, tests, NULL, NULL);
    return failures;
}
