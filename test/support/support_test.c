/* The other tests trust run_command to report what a child really did. */
#include "test/support/support.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void output_errors_and_status_are_captured(void **state)
{
    struct outcome outcome = RUN(.shell = "echo $1; echo $NAME >&2; exit 3", .arguments = { "one" },
                                 .environment = { "NAME=two" });
    assert_int_equal(outcome.status, 3);
    assert_string_equal(outcome.output, "one\n");
    assert_string_equal(outcome.errors, "two\n");
}

static void a_fatal_signal_shows_in_the_status(void **state)
{
    assert_int_equal(RUN(.function = abort).status, 128 + SIGABRT);
}

static void the_callers_settings_do_not_reach_the_child(void **state)
{
    setenv("PROFALLOC_SEED", "1", true);
    assert_lacks(RUN_OK(.shell = "env").output, "PROFALLOC_SEED");
}

static void the_emulator_gives_the_page_size_asked_for(void **state)
{
    const char *asked = getenv("QEMU_PAGESIZE");
    if (!is_emulated() || !asked)
        skip();
    assert_string_equal(formatted("%ld", sysconf(_SC_PAGESIZE)), asked);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_errors_and_status_are_captured),
        cmocka_unit_test(a_fatal_signal_shows_in_the_status),
        cmocka_unit_test(the_callers_settings_do_not_reach_the_child),
        cmocka_unit_test(the_emulator_gives_the_page_size_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
