/* The programs in docs/examples/ lead to what the guide says they do. */
#include "test/profile/report/text/reading.h"
#include "test/support/support.h"

/* Builds and runs an example in the scratch folder, and returns what it wrote to stderr. */
static const char *run_example(const char *name, const char *setting)
{
    need_source_lines();
    return RUN_OK(.shell = "$CC -O2 -g -Wall -Werror -Iinclude docs/examples/$1.c -L$BUILD "
                           "-Wl,-rpath,$BUILD -lprofalloc -o $SCRATCH/$1 && cd $SCRATCH && "
                           "$RUNNER ./$1",
                  .arguments = { name }, .environment = { "PROFALLOC_SEED=1", setting })
        .errors;
}

static void the_demo_shows_two_of_its_three_sites(void **state)
{
    const char *text = run_example("demo", NULL);
    assert_contains(text, "Live Heap Allocations: 1000000 bytes from 307 allocations; showing");
    assert_matches(text, "^600000 byte.*\n    #0 .* in load_tables ");
    assert_int_equal(count_occurrences(text, " byte(s) ("), 2);
}

static void the_leak_leads_the_growth_though_it_is_not_the_largest_site(void **state)
{
    run_example("leak", NULL);
    const char *report = read_file(scratch_path("leak.txt"), NULL);
    assert_matches(report, "Growth .* Allocated at\n.* read_request ");
}

/* The service never stops, and what it holds only grows, so this waits until it shows. */
static void the_service_leads_to_its_container_and_its_leak(void **state)
{
    need_source_lines();
    const char *report =
        RUN_OK(.shell = "$CXX -std=c++17 -O2 -g -Wall -Werror docs/examples/service.cc "
                        "-o $SCRATCH/service || exit; "
                        "env $PRELOAD $SCRATCH/service & "
                        "for try in $(seq 300); do sleep 0.1; "
                        "$BUILD/profalloc report $! --leaks >$SCRATCH/report; "
                        "grep -q 'global sessions.* from render' $SCRATCH/report && "
                        "grep -q 'global recent_replies.* from render' $SCRATCH/report && "
                        "grep -q ' serve.* service.cc:32$' $SCRATCH/report && "
                        "grep -q 'Leaked .* Allocated at' $SCRATCH/report && break; done; "
                        "kill $!; cat $SCRATCH/report",
               .environment = { "PROFALLOC_SAMPLE_RATE=1" })
            .output;
    assert_matches(report, "Leaked .* Allocated at\n.* serve.* service.cc:32$");
    assert_matches(report, "global sessions.* from render.* service.cc:20$");
    assert_matches(report, "global recent_replies.* from render.* service.cc:20$");
}

static void the_peak_has_three_holders_and_is_reached_by_the_last(void **state)
{
    const char *report = run_example("peak", "PROFALLOC_OUTPUT=stderr");
    assert_matches(report, "At peak .*\n.* render_text .*\n.* load_rows .*\n.* compress_text ");
    assert_matches(report, "^Reached at .* by S3 compress_text ");
}

static void the_fragmentation_is_blamed_on_the_index(void **state)
{
    run_example("fragmentation", "PROFALLOC_SAMPLE_RATE=4096");
    assert_matches(read_file(scratch_path("fragmentation.txt"), NULL),
                   "Keeps .* Allocated at\n.* add_index_entry ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_demo_shows_two_of_its_three_sites),
        cmocka_unit_test(the_leak_leads_the_growth_though_it_is_not_the_largest_site),
        cmocka_unit_test(the_service_leads_to_its_container_and_its_leak),
        cmocka_unit_test(the_peak_has_three_holders_and_is_reached_by_the_last),
        cmocka_unit_test(the_fragmentation_is_blamed_on_the_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
