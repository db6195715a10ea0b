/* `profalloc top`, into a pipe and in a terminal. */
#include "test/profile/command/host/hosting.h"

/* The others are larger, and the one that grows holds more elsewhere than where it grows. */
#define TWENTY                                                                    \
    "for i in $(seq 9); do start_hog 2; done; start_hog 48 s100; grower=$master;" \
    "start_hog 96; for i in $(seq 9); do start_hog 2; done; kill -s USR1 $grower;"

static void the_one_that_grows_of_twenty_is_first_with_its_line(void **state)
{
    const char *output = on_own_host(TWENTY "echo $grower; profalloc top >out; cat out");
    assert_contains(line_at(output, 1), "20 process(es) on profalloc");
    assert_int_equal(atoi(line_at(output, 3)), atoi(output));
    assert_contains(line_at(output, 3), " root ");
    assert_contains(line_at(output, 3), "hog 48 s100");
    assert_contains(line_at(output, 3), formatted("cache_row %s", guilty_line()));
    assert_contains(line_at(output, 4), " 96M ");
    assert_contains(line_at(output, 4), "build_table hog.c:");
    assert_string_equal(line_at(output, 23), "1 do not run on profalloc, and 0 could not be read.");
}

#define TMUX "tmux -S socket -f /dev/null "

static void a_terminal_is_refreshed_within_its_size_until_q(void **state)
{
    const char *output = on_own_host(
        TWENTY
        "echo $grower; shows() { " TMUX "capture-pane -p >screen; grep -q \"$1\" screen; };" TMUX
        "new-session -d -x 72 -y 12 'stty -g >before; profalloc top; status=$?; stty -g >after;"
        "echo left with $status; sleep 600';"
        "settled() { shows 'Growth is over' && sed -n 3p screen | grep -q \"^ *$grower \"; };"
        "await settled; cat screen;" TMUX
        "resize-window -x 120 -y 30; await shows 'hog 48 s100  *cache_row hog.c';" TMUX
        "send-keys q; await shows 'left with 0'; cmp before after; grep -c PID screen || true");
    assert_contains(line_at(output, 1), "q quits");
    assert_contains(line_at(output, 3), guilty_line());
    assert_contains(line_at(output, 12), "11 more. ");
    assert_contains(line_at(output, 12), "do not run on profalloc");
    assert_string_equal(line_at(output, 13), "0");
}

static void given_processes_bring_their_descendants_and_no_others(void **state)
{
    const char *output = on_own_host(
        "start_hog 1; sh -c 'LD_PRELOAD=$BUILD/libprofalloc.so $0 2 \"$(printf \"\\033[2J\")\"; :' "
        "$hog >>master.log & await has_lines 2; profalloc top $! --for 10ms;"
        "profalloc top hog --for=10ms | head -n 1");
    assert_contains(line_at(output, 0), "1 process(es)");
    assert_contains(line_at(output, 2), "hog 2 \\x1b[2J");
    assert_contains(line_at(output, 3), "1 do not run on profalloc");
    assert_contains(line_at(output, 4), "2 process(es)");
}

static void each_bad_start_is_told_why(void **state)
{
    assert_string_equal(on_own_host("for words in 99999 nginx '--for soon' --sort; do "
                                    "profalloc top $words 2>&1 || test $? = 2; done | cut -c -40"),
                        "profalloc: there is no process 99999\n"
                        "profalloc: no process is named \"nginx\": \n"
                        "profalloc: bad --for \"soon\": expected a \n"
                        "profalloc: unknown option --sort (see pr\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_one_that_grows_of_twenty_is_first_with_its_line),
        cmocka_unit_test(a_terminal_is_refreshed_within_its_size_until_q),
        cmocka_unit_test(given_processes_bring_their_descendants_and_no_others),
        cmocka_unit_test(each_bad_start_is_told_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
