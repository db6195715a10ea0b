/* A restart keeps the peak files of the runs before it. */
#include "test/profile/runtime/triggers/folder.h"

#include <signal.h>

static void run_until_killed(const char *mebibytes)
{
    struct outcome outcome =
        RUN(.program = BUILT("test/profile/runtime/triggers/programs/killed_at"),
            .arguments = { mebibytes }, .preload = true, .directory = ".",
            .environment = { "PROFALLOC_PEAK_OUTPUT=peak.txt,peak.pb.gz" });
    assert_int_equal(outcome.status, 128 + SIGKILL);
}

/* In MiB, of the latest run's file, the previous and the highest. */
static const char *peaks(void)
{
    return shell("awk '/^Peak:/ && !seen[FILENAME]++ { printf \"%d \", $2 / 1048576 }' "
                 "peak.txt peak.previous.txt peak.highest.txt");
}

static void the_highest_survives_a_loop_of_restarts(void **state)
{
    static const char *const runs[] = { "8", "64", "4", "16", "2", "6" };
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++)
        run_until_killed(runs[i]);
    assert_string_equal(peaks(), "6 2 64 ");
    assert_string_equal(shell("LC_ALL=C ls"), "peak.highest.pb.gz\npeak.highest.txt\npeak.pb.gz\n"
                                              "peak.previous.pb.gz\npeak.previous.txt\npeak.txt\n");
    run_until_killed("96");
    run_until_killed("3");
    assert_string_equal(peaks(), "3 64 96 ");
}

static void removing_the_highest_starts_afresh(void **state)
{
    run_until_killed("64");
    run_until_killed("8");
    shell("rm peak.highest.txt");
    run_until_killed("4");
    run_until_killed("2");
    assert_string_equal(peaks(), "2 4 8 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(the_highest_survives_a_loop_of_restarts),
        IN_EMPTY_FOLDER(removing_the_highest_starts_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
