/* A restart keeps the peak files of the runs before it. */
#include "profile/runtime/triggers/triggers.h"
#include "test/profile/runtime/triggers/folder.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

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

/* Takes the steps of one report, under a limit of 0 on `resource` unless that is -1. */
static int report(bool *are_set_aside, int mebibytes, int resource)
{
    struct rlimit before = { 0 };
    __rlimit_resource_t limited = (__rlimit_resource_t)resource;
    (void)signal(SIGXFSZ, SIG_IGN);
    if (resource >= 0 && getrlimit(limited, &before) == 0)
        setrlimit(limited, &(struct rlimit){ 0, before.rlim_max });
    int error = pfa_keep_earlier_peaks(are_set_aside, "peak.txt", 4, (uint64_t)mebibytes * MIB);
    if (resource >= 0)
        setrlimit(limited, &before);
    if (error == 0)
        shell(formatted("echo %d >new; mv new peak.txt", mebibytes));
    return error;
}

static const char *highest_after_small_runs(void)
{
    for (int i = 0; i < 3; i++)
        assert_int_equal(report(&(bool){ false }, 2, -1), 0);
    return shell("cat peak.highest.txt");
}

static void a_note_that_cannot_be_read_or_written_costs_no_earlier_peak(void **state)
{
    skip_if_emulated();
    bool are_set_aside = false;
    assert_int_equal(report(&(bool){ false }, 64, -1), 0);
    assert_int_equal(report(&(bool){ false }, 8, RLIMIT_FSIZE), EFBIG);
    assert_int_equal(report(&are_set_aside, 8, RLIMIT_NOFILE), EMFILE);
    assert_int_equal(report(&are_set_aside, 8, -1), 0);
    assert_string_equal(highest_after_small_runs(), "64\n");
}

static void a_report_that_was_never_written_does_not_count(void **state)
{
    bool are_set_aside = false;
    assert_int_equal(report(&(bool){ false }, 64, -1), 0);
    assert_int_equal(report(&are_set_aside, 8, -1), 0);
    assert_int_equal(pfa_keep_earlier_peaks(&are_set_aside, "peak.txt", 4, 96 * MIB), 0);
    assert_string_equal(highest_after_small_runs(), "64\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(the_highest_survives_a_loop_of_restarts),
        IN_EMPTY_FOLDER(removing_the_highest_starts_afresh),
        IN_EMPTY_FOLDER(a_note_that_cannot_be_read_or_written_costs_no_earlier_peak),
        IN_EMPTY_FOLDER(a_report_that_was_never_written_does_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
