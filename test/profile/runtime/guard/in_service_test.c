/* Guards in a whole program: `on` finds a rare fault, and neither mode changes the profile. */
#include "test/support/support.h"

#include <signal.h>
#include <string.h>

#define SERVICE BUILT("test/profile/runtime/guard/programs/record_service")

/* The service goes on until it is found. test/alloc/entry/guard tests how soon. */
static void on_finds_a_fault_of_a_rare_site(void **state)
{
    struct outcome outcome = RUN(.program = SERVICE, .arguments = { "48", "5" }, .preload = true,
                                 .environment = { "PROFALLOC_GUARD=on,abort" });
    assert_int_equal(outcome.status, 128 + SIGABRT);
    assert_contains(outcome.errors, "8 bytes inside of 48-byte region");
    assert_contains(outcome.errors, "heap-use-after-free in handle_record");
}

static struct outcome run_heap(const char *mode)
{
    const char *service = SERVICE;
    return RUN_OK(.program = BUILT("profalloc"),
                  .arguments = { "run", "--guard", mode, "--rate", "1", "--leaks", "-o", "stderr",
                                 "--", service, "heap" });
}

static const char *line_from(const char *text, const char *start, const char *end)
{
    assert_contains(text, start);
    text = strstr(text, start);
    assert_contains(text, end);
    return formatted("%.*s", (int)(strstr(text, end) - text), text);
}

static void the_profile_and_the_scan_are_as_without_guards(void **state)
{
    if (is_emulated())
        skip();
    const char *plain = run_heap("off").errors, *guarded = run_heap("all").errors;
    assert_contains(guarded, "no fault in the 1103 allocation");
    assert_contains(guarded, "1.41 KiB unreachable");
    assert_string_equal(line_from(plain, "Live:", "\n"), line_from(guarded, "Live:", "\n"));
    assert_string_equal(line_from(plain, "Peak:", "after"), line_from(guarded, "Peak:", "after"));
    assert_string_equal(line_from(plain, "Allocated:", "\n"),
                        line_from(guarded, "Allocated:", "\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_finds_a_fault_of_a_rare_site),
        cmocka_unit_test(the_profile_and_the_scan_are_as_without_guards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
