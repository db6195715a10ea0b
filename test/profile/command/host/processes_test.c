/* Reports on several processes, on descendants, and on a process that dies while it is watched. */
#include "test/profile/command/host/hosting.h"

/* A shell on profalloc, with two hogs below it. */
#define FAMILY                                                                           \
    "LD_PRELOAD=$BUILD/libprofalloc.so sh -c '$0 20 & $0 30 & wait' $hog >>master.log &" \
    "parent=$!; await has_lines 2;"

static void descendants_are_listed_when_they_hold_more(void **state)
{
    const char *output = on_own_host(FAMILY "profalloc report $parent");
    const char *list = strstr(output, "Its descendants hold more, 50");
    assert_non_null(list);
    assert_contains(line_at(list, 2), " 30");
    assert_contains(line_at(list, 2), "  hog");
    assert_contains(line_at(list, 3), " 20");
    assert_contains(on_own_host(FAMILY "profalloc report $parent --for 10ms"), "descendants hold");
    assert_lacks(on_own_host("LD_PRELOAD=$BUILD/libprofalloc.so sh -c '$0 1 & exec $0 30' $hog "
                             ">>master.log & await has_lines 2; profalloc report $!"),
                 "descendants");
}

static void ids_and_names_are_summed(void **state)
{
    const char *output = on_own_host(
        "start_hog 20; first=$master; start_hog 30; $hog 40 >>master.log & await has_lines 3;"
        "for source in \"$first $master\" $master,$first \"hog $first\"; do "
        "profalloc check $source --max-live 49M | head -n 1; done;"
        "profalloc check \"$(printf '%s\\n' $first $master)\" --max-live 51M | head -n 1;"
        "profalloc report hog");
    for (int i = 0; i < 3; i++)
        assert_contains(line_at(output, i), "Over budget: 52");
    assert_contains(line_at(output, 3), "Within budget: 52");
    assert_contains(output, "heap of 2 processes: hog ");
    assert_contains(output, "The processes:\n");
}

static void what_a_worker_inherited_counts_once(void **state)
{
    const char *output = on_own_host(
        "start_master 1 $BUILD/test/profile/command/serve/programs/master; order USR1;"
        "profalloc check master --max-live 0 | head -n 1; profalloc report master --for 1ms -o -");
    assert_contains(line_at(output, 0), " 3500000 bytes");
    assert_contains(output, "\nLive:       3500000 bytes");
}

static void growth_starts_from_the_rss_and_untouched_memory_does_not_lead(void **state)
{
    const char *output =
        on_own_host("start_hog 8 m40 r500; profalloc report $master -o before.json; order USR1;"
                    "profalloc report $master --since before.json; order USR1; echo RESERVED;"
                    "profalloc report $master; profalloc top $master --for 1ms");
    assert_contains(output, "RSS grew by 40");
    assert_contains(leading_row(output), "map_arena");
    const char *reserved = strstr(output, "RESERVED");
    assert_lacks(leading_row(reserved), "reserve_buffer");
    assert_contains(leading_row(strstr(reserved, "on profalloc")), "map_arena");
}

static void a_source_that_cannot_be_meant_is_told_why(void **state)
{
    const char *output = on_own_host(
        "start_hog 1; start_hog 1; for words in nginx \"$master 99999\" \"$master 1\" sh "
        "'hog --leaks' 'hog a.json'; do profalloc report $words 2>&1 || test $? = 2; done");
    assert_contains(line_at(output, 0), "no process has that name");
    assert_contains(line_at(output, 1), "there is no process 99999");
    assert_contains(line_at(output, 2), "process 1: it does not run on profalloc");
    assert_contains(line_at(output, 3), "process 1: it does not run on profalloc");
    assert_contains(line_at(output, 4), "a scan takes one process");
    assert_contains(line_at(output, 5), "give one file, or the ids or names");
}

static void all_keeps_unrelated_programs_apart(void **state)
{
    const char *output =
        on_own_host("start_hog 20; cp $hog other; hog=./other; start_hog 30; start_server --all;"
                    "fetch $url/metrics | grep '^profalloc_site.*build_table'; fetch "
                    "$url/debug/pprof/heap?debug=1");
    assert_contains(line_at(output, 0), ",program=\"other\"} 31");
    assert_contains(line_at(output, 1), ",program=\"hog\"} 20");
    assert_contains(line_at(output, 2), "heap of 2 processes: hog, other");
    const char *table = strstr(output, "The processes:\n");
    assert_non_null(table);
    assert_contains(line_at(table, 2), "  other");
    assert_contains(line_at(table, 3), "  hog");
    assert_contains(table, "[other] build_table");
    assert_contains(table, "[hog] build_table");
}

/* The command has seen the rise once it has woken a few more times. */
static void a_death_ends_the_period_with_the_growth_until_then(void **state)
{
    const char *output = on_own_host(
        "start_hog 48 40; profalloc report $master --for 1h >report 2>told.log &"
        "command=$!; await grep -q 'reading it again' told.log; order USR1;"
        "wakes() { sed -n 's/^voluntary_ctxt_switches:.//p' /proc/$command/status; };"
        "goal=$(($(wakes) + 20)); has_looked() { [ $(wakes) -ge $goal ]; }; await has_looked;"
        "kill -s KILL $master; wait $command; tail -n 1 told.log; cat report");
    assert_contains(line_at(output, 0), " ended after ");
    assert_contains(output, "The process has ended");
    assert_contains(leading_row(output), guilty_line());
    assert_in_range(atoi(leading_row(output)), 32, 44);
}

static void ctrl_c_reports_at_once_and_a_terminal_shows_progress(void **state)
{
    const char *output = on_own_host(
        "tmux() { command tmux -S socket -f /dev/null \"$@\"; };"
        "shows() { tmux capture-pane -p >screen; grep -q \"$1\" screen; }; start_hog 48 40;"
        "tmux new-session -d -x 100 -y 60 \"trap : INT; profalloc report $master --for 1h;"
        "echo left with \\$?; sleep 600\"; await shows 'of 1.* h: RSS'; order USR1;"
        "await shows 'RSS.*(+4[0-9]'; tmux send-keys C-c; await shows 'left with 0'; cat screen");
    assert_lacks(output, "Ctrl-C reports now");
    assert_contains(leading_row(output), guilty_line());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(descendants_are_listed_when_they_hold_more),
        cmocka_unit_test(ids_and_names_are_summed),
        cmocka_unit_test(what_a_worker_inherited_counts_once),
        cmocka_unit_test(growth_starts_from_the_rss_and_untouched_memory_does_not_lead),
        cmocka_unit_test(a_source_that_cannot_be_meant_is_told_why),
        cmocka_unit_test(all_keeps_unrelated_programs_apart),
        cmocka_unit_test(a_death_ends_the_period_with_the_growth_until_then),
        cmocka_unit_test(ctrl_c_reports_at_once_and_a_terminal_shows_progress),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
