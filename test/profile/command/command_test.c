/* The profalloc command, run as a user would. */
#include "test/profile/runtime/triggers/folder.h"

#include <signal.h>

#define COMMAND BUILT("profalloc")
#define PROFALLOC(...) RUN(.program = COMMAND, .arguments = { __VA_ARGS__ }, .directory = ".")

enum { OWN_FAILURE = 125, CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

static void assert_refused(struct outcome outcome, int status, const char *reason)
{
    assert_int_equal(outcome.status, status);
    assert_one_line(outcome.errors, reason);
    assert_string_equal(outcome.output, "");
}

static void help_and_version_go_to_stdout(void **state)
{
    assert_contains(PROFALLOC("--help").output, "Usage: profalloc run");
    assert_contains(PROFALLOC("run", "-h").output, "--peak-output FILE");
    struct outcome version = PROFALLOC("--version");
    assert_int_equal(version.status, 0);
    assert_one_line(version.output, "profalloc 1.");
}

static void mistakes_get_one_line_and_nothing_is_run(void **state)
{
    assert_refused(PROFALLOC(NULL), OWN_FAILURE, "profalloc run");
    assert_refused(PROFALLOC("echo"), OWN_FAILURE, "profalloc run -- echo");
    assert_refused(PROFALLOC("run", "--"), OWN_FAILURE, "no command");
    assert_refused(PROFALLOC("run", "--fast", "echo"), OWN_FAILURE, "unknown option --fast");
    assert_refused(PROFALLOC("run", "--rate"), OWN_FAILURE, "--rate needs a value");
    assert_refused(PROFALLOC("run", "--rate=lots", "echo"), OWN_FAILURE, "512k");
    assert_refused(PROFALLOC("run", "-o", "a.svg", "echo"), OWN_FAILURE, ".pb.gz");
    assert_refused(PROFALLOC("run", "-o", "a", "-o", "b.txt", "echo"), OWN_FAILURE, ".pb.gz");
    assert_refused(PROFALLOC("run", "-o", "no/a.txt", "echo"), OWN_FAILURE, "/no: No such file");
    assert_refused(PROFALLOC("run", "./absent"), NOT_FOUND, "./absent: No such file");
    assert_refused(PROFALLOC("run", "/dev/null"), CANNOT_EXECUTE, "Permission denied");
}

static void a_short_report_is_printed_by_default_and_nothing_is_left(void **state)
{
    skip_if_emulated();
    const char *errors = shell("TMPDIR=$SCRATCH \"$BUILD\"/profalloc run \"$1\" close_stderr 2>&1");
    assert_contains(errors, "hold_memory");
    assert_lacks(errors, "\nprofalloc: ");
    assert_lacks(shell("ls -A; ls -A .."), "profalloc");
}

static void the_command_s_words_and_streams_pass_untouched(void **state)
{
    skip_if_emulated();
    assert_string_equal(shell("echo in | \"$BUILD\"/profalloc run sh -c "
                              "'cat; printf \"[%s]\" \"$@\"' sh 'a b' --help '' -- '$x'"),
                        "in\n[a b][--help][][--][$x]");
}

static void flags_win_over_variables_and_other_preloads_stay(void **state)
{
    skip_if_emulated();
    const char *variables =
        shell("PROFALLOC_SEED=1 PROFALLOC_SAMPLE_RATE=2 LD_PRELOAD=libm.so.6 \"$BUILD\"/profalloc "
              "run --rate 4k --stack-depth 9 --huge-pages off --symbolizer none env");
    assert_contains(variables, "PROFALLOC_SEED=1\n");
    assert_contains(variables, "PROFALLOC_SAMPLE_RATE=4k\n");
    assert_contains(variables, "PROFALLOC_STACK_DEPTH=9\n");
    assert_contains(variables, "PROFALLOC_HUGE_PAGES=off\n");
    assert_contains(variables, ":libm.so.6\n");
}

static void files_are_written_and_named(void **state)
{
    skip_if_emulated();
    struct outcome outcome =
        PROFALLOC("run", "-o", "my heap.html", "-o=b.pb.gz", "--", SUBJECT, "fork_child");
    assert_string_equal(shell("LC_ALL=C ls -A"),
                        formatted("b.%s.pb.gz\nb.pb.gz\nmy heap.%s.html\nmy heap.html\n",
                                  outcome.output, outcome.output));
    assert_contains(outcome.errors, "wrote my heap.html (subject, process ");
    assert_lacks(outcome.errors, "profalloc: heap of ");
}

static void a_run_with_no_sample_claims_no_peak(void **state)
{
    skip_if_emulated();
    assert_one_line(PROFALLOC("run", "--rate=0", "-o", "a.txt", SUBJECT, "plain").errors,
                    ", nothing sampled)");
}

static void of_many_children_only_the_largest_is_shown(void **state)
{
    skip_if_emulated();
    const char *errors =
        PROFALLOC("run", "--symbolizer=none", "sh", "-c",
                  "$0 change_folder; $0 plain; for i in $(seq 12); do /bin/true; done; exec true",
                  SUBJECT)
            .errors;
    const char *report = strstr(errors, "highest peak (subject, process ");
    assert_non_null(report);
    assert_contains(report, "peak 8.48 MiB):\n");
    assert_contains(report, "hold_memory");
    assert_contains(report, "16 processes reported");
    assert_null(strstr(strstr(report, "profalloc: heap of ") + 1, "profalloc: heap of "));
}

static void the_exit_status_and_the_fatal_signal_are_passed_on(void **state)
{
    skip_if_emulated();
    assert_int_equal(PROFALLOC("run", "sh", "-c", "exit 42").status, 42);
    assert_string_equal(shell("env --ignore-signal=CHLD \"$BUILD\"/profalloc run false; echo $?"),
                        "1\n");
    assert_refused(PROFALLOC("run", "sh", "-c", "kill -KILL $$"), 128 + SIGKILL,
                   "killed by SIGKILL");
}

static void signals_are_passed_on(void **state)
{
    skip_if_emulated();
    assert_string_equal(
        shell("await() { until [ -e $1 ]; do sleep 0.01; done; }\n"
              "\"$BUILD\"/profalloc run --signal USR2 -o heap.txt --peak-output peak.txt -- "
              "\"$1\" await_file never 2>errors &\n"
              "await peak.txt; kill -USR2 $!; await heap.txt; kill -TERM $!; wait $!; echo $?"),
        "143\n");
    assert_contains(read_file("errors", NULL), "at the end of subject: it was killed by SIGTERM");
}

static void a_missing_profile_is_explained(void **state)
{
    skip_if_emulated();
    assert_refused(PROFALLOC("run", SUBJECT, "skip_exit_handlers"), 0, "ended with _exit");
    assert_refused(PROFALLOC("run", BARE_SUBJECT, "plain"), 0, "is statically linked");
    shell("echo \"#!$1.bare plain\" >script; chmod +x script");
    assert_contains(shell("PATH=/absent:$PWD \"$BUILD\"/profalloc run script 2>&1"),
                    "subject.bare is statically linked");
    shell(
        "echo 'void *malloc(unsigned long n) { return 0; } int main(void) {}' | $CC -xc - -o own");
    assert_refused(PROFALLOC("run", "./own"), 0, "./own has a malloc of its own");
    assert_contains(PROFALLOC("run", "sh", "-c", "./own; exec true").errors,
                    "child process: ./own has a malloc");
    assert_refused(PROFALLOC("run", LINKED_SUBJECT, "skip_exit_handlers"), 0, "with _exit");
}

static void a_report_that_was_not_written_fails_the_run_and_leaves_no_older_one(void **state)
{
    skip_if_emulated();
    shell("echo old >heap.json; ln -s heap.json link.json");
    assert_string_equal(shell("trap '' XFSZ; ulimit -f 1; \"$BUILD\"/profalloc run -o link.json "
                              "\"$1\" plain 2>/dev/null; echo $?; ls"),
                        "125\nlink.json\n");
    assert_string_equal(shell("trap '' XFSZ; ulimit -f 1; \"$BUILD\"/profalloc run -o %n.json "
                              "\"$1\" plain 2>/dev/null; echo $?"),
                        "125\n");
    assert_int_equal(PROFALLOC("run", "-o", "/dev/full", SUBJECT, "plain").status, OWN_FAILURE);

    shell("echo old >heap.json");
    assert_int_equal(PROFALLOC("run", "-o", "heap.json", "./absent").status, NOT_FOUND);
    assert_int_equal(PROFALLOC("run", "-o", "heap.json", "--report-at-exit=off", "true").status, 0);
    assert_string_equal(read_file("heap.json", NULL), "old\n");
    struct outcome outcome = PROFALLOC("run", "-o", "heap.json", BARE_SUBJECT, "plain");
    assert_int_equal(outcome.status, OWN_FAILURE);
    assert_contains(outcome.errors, "heap.json, which was not of this run");

    shell("echo old >heap.json");
    assert_int_equal(PROFALLOC("run", "-o", "heap.json", SUBJECT, "skip_exit_handlers").status, 0);
    assert_int_not_equal(access("heap.json", F_OK), 0);
    for (int i = 0; i < 2; i++)
        assert_int_equal(PROFALLOC("run", "-o", "heap.json", "true").status, 0);
    assert_int_equal(PROFALLOC("run", "-o", "/dev/full", "false").status, 1);
}

static void a_set_uid_program_is_explained(void **state)
{
    skip_if_emulated();
    if (RUN(.shell = "cp $(command -v id) id && chown 1 id && chmod u+s id && [ $(./id -u) = 1 ]",
            .directory = ".")
            .status != 0)
        skip();
    assert_one_line(PROFALLOC("run", "./id").errors, "./id is set-uid");
}

static void programs_with_the_library_linked_in_report_too(void **state)
{
    skip_if_emulated();
    const char *const programs[] = { STATIC_SUBJECT, LINKED_SUBJECT };
    for (size_t i = 0; i < 2; i++) {
        const char *errors = PROFALLOC("run", "--symbolizer=none", programs[i], "plain").errors;
        assert_contains(errors, "hold_memory");
        assert_lacks(errors, "\nprofalloc: ");
    }
}

static void the_library_is_found_through_links_and_in_folders_with_spaces(void **state)
{
    skip_if_emulated();
    shell("mkdir 'a:b c'; cp \"$BUILD\"/profalloc 'a:b c'; ln -s 'a:b c/profalloc' link");
    assert_one_line(shell("./link run true 2>&1 || true"), "cannot find the library");
    assert_contains(shell("cp \"$BUILD\"/libprofalloc.so.1 'a:b c'; ./link run \"$1\" plain 2>&1"),
                    "hold_memory");
}

static void files_that_a_series_has_removed_are_not_listed(void **state)
{
    skip_if_emulated();
    const char *errors = PROFALLOC("run", "--keep=1", "--signal=USR2", "--symbolizer=none", "-o",
                                   "heap.%n.txt", SUBJECT, "signal_self_twice")
                             .errors;
    assert_one_line(errors, "wrote heap.3.txt");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(help_and_version_go_to_stdout),
        IN_EMPTY_FOLDER(mistakes_get_one_line_and_nothing_is_run),
        IN_EMPTY_FOLDER(a_short_report_is_printed_by_default_and_nothing_is_left),
        IN_EMPTY_FOLDER(the_command_s_words_and_streams_pass_untouched),
        IN_EMPTY_FOLDER(flags_win_over_variables_and_other_preloads_stay),
        IN_EMPTY_FOLDER(files_are_written_and_named),
        IN_EMPTY_FOLDER(files_that_a_series_has_removed_are_not_listed),
        IN_EMPTY_FOLDER(a_run_with_no_sample_claims_no_peak),
        IN_EMPTY_FOLDER(of_many_children_only_the_largest_is_shown),
        IN_EMPTY_FOLDER(the_exit_status_and_the_fatal_signal_are_passed_on),
        IN_EMPTY_FOLDER(signals_are_passed_on),
        IN_EMPTY_FOLDER(a_missing_profile_is_explained),
        IN_EMPTY_FOLDER(a_report_that_was_not_written_fails_the_run_and_leaves_no_older_one),
        IN_EMPTY_FOLDER(a_set_uid_program_is_explained),
        IN_EMPTY_FOLDER(programs_with_the_library_linked_in_report_too),
        IN_EMPTY_FOLDER(the_library_is_found_through_links_and_in_folders_with_spaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
