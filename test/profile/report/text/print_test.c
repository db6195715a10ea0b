/* profalloc_print_profile in real programs, built with plain -O2 -g. */
#include "profalloc.h"
#include "test/profile/report/text/reading.h"
#include "test/support/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define LIVE_HEAP "test/profile/report/text/programs/live_heap"
#define ADDRESS "0x[0-9a-f]+"

#define PROFILE(rate, ...)                                                       \
    RUN_OK(.program = BUILT(LIVE_HEAP), .arguments = { __VA_ARGS__ },            \
           .environment = { "PROFALLOC_SAMPLE_RATE=" rate, "PROFALLOC_SEED=1" }) \
        .errors

/* A pattern for a frame at the line that the program's source marks as this function's. */
static const char *frame(int number, const char *function)
{
    const char *source = read_file(LIVE_HEAP ".c", NULL);
    size_t line =
        count_occurrences(between(source, "/*", formatted("%s's line", function)), "\n") + 1;
    return formatted("    #%d " ADDRESS " in %s [^ ]*live_heap.c:%zu", number, function, line);
}

static void a_known_heap_gets_its_exact_profile(void **state)
{
    const char *text = PROFILE("1", "known", "70");
    assert_matches(text, "^Live Heap Allocations: 1000000 bytes from 307 allocations; showing top "
                         "70%.*\nFigures are exact");
    assert_matches(text, "^600000 byte.*\n    #0 " ADDRESS " in load_table ");
    assert_int_equal(count_occurrences(text, " byte(s) ("), 2);
    need_source_lines();
    assert_matches(text, formatted("^600000 byte\\(s\\) \\(60%%\\) in 6 allocation\\(s\\).*\n"
                                   "%s\n%s\n",
                                   frame(0, "load_table"), frame(1, "main")));
    assert_matches(text, formatted("^300000 byte\\(s\\) \\(30%%\\) in 300 allocation\\(s\\).*\n"
                                   "%s \\[inlined]\n%s\n",
                                   frame(0, "new_token"), frame(1, "parse")));
}

static void a_small_program_is_exact_with_no_rate_set(void **state)
{
    const char *text = RUN_OK(.program = BUILT(LIVE_HEAP), .arguments = { "known", "0" }).errors;
    assert_contains(text, ": 1000000 bytes from 307 allocations;");
    assert_contains(text, "Figures are exact: every");
    assert_int_equal(count_occurrences(text, " byte(s) ("), 1);
}

static void printing_leaves_the_heap_as_it_was(void **state)
{
    const char *text = PROFILE("1", "known", "100", "100");
    assert_int_equal(count_occurrences(text, " byte(s) ("), 6);
    assert_memory_equal(text, text + strlen(text) / 2, strlen(text) / 2);
}

static void an_empty_heap_prints_its_header(void **state)
{
    assert_string_equal(
        PROFILE("1", "empty", "100"),
        "Live Heap Allocations: 0 bytes from 0 allocations; showing top 100% [0 B]\n"
        "Figures are exact: every allocation was recorded.\n");
}

static void a_sampled_profile_has_margins_and_rate_zero_says_so(void **state)
{
    assert_matches(
        PROFILE("4096", "known", "100"),
        "^[0-9]+ byte\\(s\\) \\([0-9]+%\\) in [0-9]+ allocation\\(s\\) .* \\+/- [0-9.]+ KiB");
    assert_contains(PROFILE("0", "known", "100"), "sampling is off");
}

static void a_stripped_library_is_named_even_once_unloaded(void **state)
{
    const char *text =
        PROFILE("1", "library", BUILT("test/profile/report/text/plugins/stripped.so"));
    const char *first_frame = "^    #0 " ADDRESS "  \\(/.*/stripped.so\\+" ADDRESS "\\)";
    assert_matches(text, formatted("%s\n    #1 " ADDRESS " in plugin_allocate \\(", first_frame));
    assert_matches(text, formatted("%s \\[unloaded stripped.so]$", first_frame));
}

static void reports_from_many_threads_into_a_pipe_keep_their_lines_whole(void **state)
{
    const char *text = RUN_OK(.shell = "$RUNNER $BUILD/" LIVE_HEAP " threads 2>&1 | cat",
                              .environment = { "PROFALLOC_SAMPLE_RATE=1", "PROFALLOC_SYMBOLIZER=" })
                           .output;
    assert_int_equal(count_occurrences(text, "Live Heap Allocations: "), 12);
    assert_contains(text, "(stack cut here");
    assert_int_equal(count_occurrences(text, "#"), count_occurrences(text, "\n    #"));
    assert_int_equal(count_occurrences(text, "#"), count_occurrences(text, "+0x"));
    assert_int_equal(count_occurrences(text, " byte(s) ("), count_occurrences(text, "]\n    #0 "));
}

/* With a row for each of a stack's sizes, it takes over 40 MiB. */
static void an_exact_profile_takes_memory_by_the_stack(void **state)
{
    struct outcome outcome =
        RUN_OK(.program = BUILT(LIVE_HEAP), .arguments = { "sizes" },
               .environment = { "PROFALLOC_SAMPLE_RATE=1", "PROFALLOC_SYMBOLIZER=" });
    assert_contains(outcome.errors, ": 17301504 bytes from 65536 allocations;");
    assert_contains(outcome.errors, "\n8448 byte(s) (0%) in 32 allocation(s)");
    if (!is_emulated())
        assert_in_range(strtol(outcome.output, NULL, 10), 0, 16 * 1024);
}

static void print_all_without_memory(void)
{
    void *volatile block = malloc(1);
    setrlimit(RLIMIT_AS, &(struct rlimit){ 0, RLIM_INFINITY });
    profalloc_print_profile(100);
    profalloc_print_types(PROFALLOC_LIVE, 0);
    profalloc_print_threads(1);
    profalloc_print_address(block);
    free(block);
}

static void without_memory_each_report_is_one_line(void **state)
{
    if (is_emulated())
        skip();
    const char *text = RUN_OK(.function = print_all_without_memory).errors;
    assert_int_equal(count_occurrences(text, "profalloc: out of memory"), 4);
    assert_int_equal(count_occurrences(text, "\n"), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_heap_gets_its_exact_profile),
        cmocka_unit_test(a_small_program_is_exact_with_no_rate_set),
        cmocka_unit_test(printing_leaves_the_heap_as_it_was),
        cmocka_unit_test(an_empty_heap_prints_its_header),
        cmocka_unit_test(a_sampled_profile_has_margins_and_rate_zero_says_so),
        cmocka_unit_test(a_stripped_library_is_named_even_once_unloaded),
        cmocka_unit_test(reports_from_many_threads_into_a_pipe_keep_their_lines_whole),
        cmocka_unit_test(an_exact_profile_takes_memory_by_the_stack),
        cmocka_unit_test(without_memory_each_report_is_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
