/* report --for reads a process twice. */
#include "test/profile/command/query/profiles.h"

/* A shell grows by one variable while the command, which has read it once, is stopped. */
static void what_grew_between_the_readings_is_the_change(void **state)
{
    skip_if_emulated();
    shell("mkfifo orders replies told && "
          "{ LD_PRELOAD=" BUILT(
              "libprofalloc.so") " sh -c 'echo; read x; "
                                 "text=$(head -c 3000000 /dev/zero | tr \"\\0\" x); echo; read x' "
                                 "<orders >replies & } && "
                                 "target=$! && exec 3>orders 4<replies && read x <&4 && "
                                 "{ " BUILT("profalloc") " report $target --for ' 1 S' -o "
                                                         "grown.json 2>told & } && "
                                                         "exec 5<told && read x <&5 && kill -STOP "
                                                         "$! && echo >&3 && read x <&4 && "
                                                         "kill -CONT $! && wait $!");
    const struct profalloc_snapshot *snapshot = load("grown.json");
    assert_in_range(snapshot->total->change.bytes, 2900000, 12000000);
    assert_true(snapshot->time - snapshot->mark_time > 0.5);
}

static void a_period_needs_a_time_and_a_process(void **state)
{
    assert_gave_up(PROFALLOC("report", "1", "--for", "soon"), "expected a time");
    assert_gave_up(PROFALLOC("report", "1", "--for", "0"), "expected a time");
    assert_gave_up(PROFALLOC("report", "1", "--for=1s", "--since=old.json"), "keep one");
    assert_gave_up(PROFALLOC("report", "new.json", "--for=1s"), "needs a running process");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_PROFILE(what_grew_between_the_readings_is_the_change),
        WITH_PROFILE(a_period_needs_a_time_and_a_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
