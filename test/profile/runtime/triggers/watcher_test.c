/* Reports on a signal, on a timer and at peaks, under a preloaded library. The subject waits for
 * the files that it expects, so a missing one fails the test as a hang.
 *
 * qemu-user 7.2 fails its own assertions when a threaded process forks and the child starts a
 * thread, or when the main thread ends first, so those tests are skipped there. */
#include "alloc/base/lock.h"
#include "profile/runtime/triggers/triggers.h"
#include "profile/support/options.h"
#include "test/profile/runtime/triggers/folder.h"

#include <signal.h>

#define SERIES "PROFALLOC_OUTPUT=heap.%n.txt"
#define SIGNAL "PROFALLOC_SIGNAL=USR2"
#define OFTEN "PROFALLOC_INTERVAL=5ms"
#define ARGUMENTS(...) __VA_ARGS__

static void each_signal_writes_one_report_and_exit_another(void **state)
{
    RUN_SUBJECT("signal_self_twice", SERIES, SIGNAL);
    assert_string_equal(shell("ls -A"), "heap.1.txt\nheap.2.txt\nheap.3.txt\n");
    assert_contains(read_file("heap.1.txt", NULL), "hold_memory");
}

static void the_watcher_is_not_among_the_program_s_threads(void **state)
{
    RUN_SUBJECT("signal_self_twice", SERIES, SIGNAL, "PROFALLOC_SAMPLE_RATE=1");
    const char *report = read_file("heap.3.txt", NULL);
    assert_contains(report, "T0");
    assert_lacks(report, "T1 ");
    assert_lacks(report, "pthread_create");
}

static void an_idle_program_reports_and_its_read_goes_on(void **state)
{
    skip_if_emulated();
    RUN_SUBJECT("idle_in_read", SERIES, SIGNAL);
    assert_contains(read_file("heap.1.txt", NULL), "hold_memory");
}

static void a_program_that_blocks_the_signal_still_reports(void **state)
{
    RUN_SUBJECT(ARGUMENTS("block_signals", "heap.1.txt"), SERIES, SIGNAL);
    assert_string_equal(shell("ls -A"), "heap.1.txt\nheap.2.txt\n");
}

static void a_signal_that_the_program_reset_is_taken_back(void **state)
{
    RUN_SUBJECT("reset_signals", SERIES, SIGNAL);
    assert_contains(read_file("heap.2.txt", NULL), TEXT_REPORT);
}

static void a_program_with_its_own_handler_keeps_it_and_the_user_is_told(void **state)
{
    assert_one_line(RUN_SUBJECT("handle_signal", SIGNAL).errors, "handles SIGUSR2 itself");
}

static void daemons_report_on_the_signal_and_on_the_timer(void **state)
{
    skip_if_emulated();
    RUN_SUBJECT("become_daemon", "PROFALLOC_OUTPUT=heap.txt", SIGNAL);
    assert_contains(shell("cat done; rm done"), "hold_memory");
    RUN_SUBJECT("become_daemon", "PROFALLOC_OUTPUT=heap.txt", OFTEN);
    assert_contains(shell("cat done"), "hold_memory");
}

/* A report that overlaps the subject's malloc may name the call and not yet show it as live. */
static void without_an_output_reports_go_to_stderr(void **state)
{
    shell("env $PRELOAD PROFALLOC_INTERVAL=5ms $RUNNER \"$1\" await_file seen 2>errors &"
          "while kill -0 $! && ! grep -qs '^1234567 byte(s)' errors; do sleep 0.01; done;"
          " touch seen; wait $!");
    const char *reports = read_file("errors", NULL);
    assert_contains(reports, TEXT_REPORT);
    assert_contains(reports, "hold_memory");
}

static void a_lasting_failure_is_told_once(void **state)
{
    assert_one_line(RUN_SUBJECT(ARGUMENTS("await_file", "heap.3.txt"), OFTEN,
                                "PROFALLOC_OUTPUT=missing/a.txt,heap.%n.txt")
                        .errors,
                    "missing/a.txt: No such file or directory");
}

static void reports_take_none_of_the_program_s_descriptors(void **state)
{
    skip_if_emulated();
    const char *path = RUN_SUBJECT("churn_descriptors", SERIES, OFTEN).output;
    assert_contains(read_file(path, NULL), TEXT_REPORT);
}

static void fork_and_exit_during_a_report_lose_nothing(void **state)
{
    skip_if_emulated();
    RUN_SUBJECT("fork_during_reports", "PROFALLOC_OUTPUT=heap.txt", "PROFALLOC_INTERVAL=1ms");
    assert_string_equal(shell("ls -A | wc -l; grep -l hold_memory * | wc -l"), "11\n11\n");
}

static void the_process_ends_when_the_program_s_last_thread_does(void **state)
{
    skip_if_emulated();
    const char *report = read_file(RUN_SUBJECT("end_main_thread", SERIES, OFTEN).output, NULL);
    assert_contains(report, "hold_memory");
    assert_contains(report, "subject end_main_thread");
    assert_lacks(report, " 0 B outside");
}

static void the_highest_peak_is_there_after_a_kill(void **state)
{
    struct outcome outcome =
        RUN(.program = SUBJECT, .arguments = { "spike_and_die" }, .preload = true, .directory = ".",
            .environment = { "PROFALLOC_PEAK_OUTPUT=peak.txt", "PROFALLOC_SYMBOLIZER=none" });
    assert_int_equal(outcome.status, 128 + SIGKILL);
    assert_string_equal(shell("ls"), "peak.txt\n");
    assert_contains(read_file("peak.txt", NULL), "make_spike");
}

static void a_peak_just_before_exit_goes_to_that_process_s_own_file(void **state)
{
    skip_if_emulated();
    RUN_SUBJECT("spike_in_child", "PROFALLOC_PEAK_OUTPUT=peak.txt");
    assert_contains(shell("cat peak.*.txt"), "make_spike");
    assert_lacks(read_file("peak.txt", NULL), "make_spike");
}

/* Ends with 1 if that left a watcher. */
static void enter_child(int locks_held)
{
    pfa_options.interval = UINT64_MAX;
    pfa_locks_held += locks_held;
    pfa_watcher_after_fork_in_child();
    pfa_locks_held -= locks_held;
    _exit(pfa_watcher_pause());
}

static void enter_child_outside_malloc(void)
{
    enter_child(0);
}

static void enter_child_inside_malloc(void)
{
    enter_child(1);
}

static void a_child_forked_in_the_middle_of_malloc_starts_no_watcher(void **state)
{
    skip_if_emulated();
    assert_int_equal(RUN(.function = enter_child_outside_malloc).status, 1);
    assert_int_equal(RUN(.function = enter_child_inside_malloc).status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(each_signal_writes_one_report_and_exit_another),
        IN_EMPTY_FOLDER(the_watcher_is_not_among_the_program_s_threads),
        IN_EMPTY_FOLDER(an_idle_program_reports_and_its_read_goes_on),
        IN_EMPTY_FOLDER(a_program_that_blocks_the_signal_still_reports),
        IN_EMPTY_FOLDER(a_signal_that_the_program_reset_is_taken_back),
        IN_EMPTY_FOLDER(a_program_with_its_own_handler_keeps_it_and_the_user_is_told),
        IN_EMPTY_FOLDER(daemons_report_on_the_signal_and_on_the_timer),
        IN_EMPTY_FOLDER(without_an_output_reports_go_to_stderr),
        IN_EMPTY_FOLDER(a_lasting_failure_is_told_once),
        IN_EMPTY_FOLDER(reports_take_none_of_the_program_s_descriptors),
        IN_EMPTY_FOLDER(fork_and_exit_during_a_report_lose_nothing),
        IN_EMPTY_FOLDER(the_process_ends_when_the_program_s_last_thread_does),
        IN_EMPTY_FOLDER(the_highest_peak_is_there_after_a_kill),
        IN_EMPTY_FOLDER(a_peak_just_before_exit_goes_to_that_process_s_own_file),
        IN_EMPTY_FOLDER(a_child_forked_in_the_middle_of_malloc_starts_no_watcher),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
