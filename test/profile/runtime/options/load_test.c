/* The environment becomes options, and each mistake in it gets one line. */
#include "profile/runtime/options/settings.h"
#include "test/profile/runtime/triggers/folder.h"

#include <signal.h>
#include <string.h>

static char **environment;
static struct options options_before;

static void load(void)
{
    pfa_options_load(environment);
}

/* Loads them here, and returns what that prints. */
static const char *load_entries(char **entries)
{
    environment = entries;
    const char *errors = RUN_OK(.function = load).errors;
    if (!*errors)
        load();
    return errors;
}

#define LOAD_ENTRIES(...) load_entries((char *[]){ __VA_ARGS__, NULL })

static int restore_options(void **state)
{
    pfa_options = options_before;
    return 0;
}

static void assert_complaint(const char *text, const char *culprit, const char *accepted)
{
    assert_one_line(text, culprit);
    assert_contains(text, accepted);
}

static void every_variable_is_read_despite_stray_spaces(void **state)
{
    assert_string_equal(LOAD_ENTRIES("PROFALLOC_SAMPLE_RATE= 512 KiB ", "PROFALLOC_SEED=7\n",
                                     "PROFALLOC_STACK_DEPTH=256", "PROFALLOC_HUGE_PAGES=Off",
                                     "PROFALLOC_SYMBOLIZER=none", "PROFALLOC_OUTPUT= a b.html ",
                                     "PROFALLOC_SIGNAL=\tusr2", "PROFALLOC_INTERVAL=2 s",
                                     "PROFALLOC_PEAK_OUTPUT=peak.txt", "PROFALLOC_KEEP= 1,000",
                                     "PROFALLOC_REPORT_AT_EXIT=No", "PROFALLOC_WRAPPERS=a,b "),
                        "");
    assert_int_equal(pfa_options.kept_files, 1000);
    assert_true(pfa_options.skips_exit_report);
    assert_string_equal(pfa_options.wrappers, "a,b");
    assert_true(pfa_options.has_sample_rate && pfa_options.has_seed);
    assert_int_equal(pfa_options.sample_rate, 512 * KIB);
    assert_int_equal(pfa_options.seed, 7);
    assert_int_equal(pfa_options.stack_depth, 256);
    assert_false(pfa_options.uses_huge_pages);
    assert_string_equal(pfa_options.symbolizer, "");
    assert_string_equal(pfa_options.output, "a b.html");
    assert_int_equal(pfa_options.signal, SIGUSR2);
    assert_int_equal(pfa_options.interval, 2 * NANOSECONDS_PER_SECOND);
    assert_string_equal(pfa_options.peak_output, "peak.txt");
}

static void options_outlive_an_overwritten_environment(void **state)
{
    char entry[] = "PROFALLOC_SYMBOLIZER=/bin/addr2line";
    LOAD_ENTRIES(entry);
    memset(entry, 'x', sizeof entry);
    assert_string_equal(pfa_options.symbolizer, "/bin/addr2line");
}

static void the_first_of_two_entries_wins_as_with_getenv(void **state)
{
    LOAD_ENTRIES("PROFALLOC_SEED=1", "PROFALLOC_SEED=2");
    assert_int_equal(pfa_options.seed, 1);
}

static void empty_values_and_other_people_s_names_are_passed_over(void **state)
{
    assert_string_equal(LOAD_ENTRIES("PROFALLOC_OUTPUT=", "PROFALLOC_SIGNAL= ", "PROFALLOC=1",
                                     "profalloc_DIR=/opt", "", "P"),
                        "");
    assert_null(pfa_options.output);
}

static void a_bad_value_gets_one_line_with_what_is_accepted(void **state)
{
    assert_complaint(LOAD_ENTRIES("PROFALLOC_SAMPLE_RATE=lots\nmore"),
                     "PROFALLOC_SAMPLE_RATE=lots?more", "512k");
    assert_complaint(LOAD_ENTRIES("PROFALLOC_OUTPUT=heap.svg"), "heap.svg",
                     ".txt, .html, .pb.gz, .folded or .json");
    assert_complaint(LOAD_ENTRIES("PROFALLOC_PEAK_OUTPUT=%n.txt"), "%n.txt", "%p");
    assert_complaint(LOAD_ENTRIES("PROFALLOC_SIGNAL=KILL"), "KILL", "USR2");
    assert_complaint(LOAD_ENTRIES("PROFALLOC_INTERVAL=0.0001"), "INTERVAL", "1ms");
    assert_complaint(LOAD_ENTRIES("PROFALLOC_STACK_DEPTH=257"), "257", "1 to 256");
    assert_complaint(LOAD_ENTRIES((char *)formatted("PROFALLOC_OUTPUT=%*d.txt", VALUE_CAPACITY, 1)),
                     "PROFALLOC_OUTPUT", "longer");
}

static void a_misspelt_name_gets_one_line_with_the_right_ones(void **state)
{
    assert_complaint(LOAD_ENTRIES("PROFALLOC_SAMPLERATE=1"), "PROFALLOC_SAMPLERATE",
                     "PROFALLOC_SAMPLE_RATE");
    assert_complaint(LOAD_ENTRIES("profalloc_output=a.txt"), "profalloc_output",
                     "PROFALLOC_HUGE_PAGES");
}

int main(void)
{
    options_before = pfa_options;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_variable_is_read_despite_stray_spaces, restore_options),
        cmocka_unit_test_teardown(options_outlive_an_overwritten_environment, restore_options),
        cmocka_unit_test_teardown(the_first_of_two_entries_wins_as_with_getenv, restore_options),
        cmocka_unit_test_teardown(empty_values_and_other_people_s_names_are_passed_over,
                                  restore_options),
        cmocka_unit_test_teardown(a_bad_value_gets_one_line_with_what_is_accepted, restore_options),
        cmocka_unit_test_teardown(a_misspelt_name_gets_one_line_with_the_right_ones,
                                  restore_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
