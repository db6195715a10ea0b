/* The peak file keeps up with any rise, under a preloaded library. */
#include "alloc/base/os.h"
#include "profile/runtime/triggers/reports.h"
#include "profile/runtime/triggers/triggers.h"
#include "profile/support/options.h"
#include "test/profile/runtime/triggers/folder.h"

#include <signal.h>

#define CLIMBER BUILT("test/profile/runtime/triggers/programs/climber")
#define PEAK "PROFALLOC_PEAK_OUTPUT=peak.json"
/* A climber waits only so long for its report, which a busy machine must not be able to outlast. */
#define PRELOAD                                       \
    "LD_PRELOAD=" BUILT("libprofalloc.so") ":" BUILT( \
        "test/profile/runtime/triggers/plugins/slow_clock.so")
#define CLIMB(way, ...)                                                                         \
    RUN(.program = CLIMBER, .arguments = { way }, .directory = ".",                             \
        .environment = { is_emulated() ? "QEMU_SET_ENV=" PRELOAD : PRELOAD, "PROFALLOC_SEED=1", \
                         __VA_ARGS__ })

enum { CLIMBED = 64 << 20, KILLED = 128 + SIGKILL };

static void assert_peak_is_in(const char *file)
{
    double bytes = strtod(shell(formatted("jq .total.at_peak.bytes %s", file)), NULL);
    assert_in_range((uint64_t)bytes, CLIMBED / 10 * 9, CLIMBED / 10 * 11);
    assert_contains(shell(formatted("jq -r '.frames[].function' %s; rm *", file)), "climb");
}

static void a_kill_right_after_any_rise_leaves_nine_tenths_of_it(void **state)
{
    static const char *const ways[] = { "leap", "steps", "threads" };
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        assert_int_equal(CLIMB(ways[i], PEAK).status, KILLED);
        assert_peak_is_in("peak.json");
    }
}

static void a_watcher_that_also_takes_a_signal_is_woken(void **state)
{
    assert_int_equal(CLIMB("leap", PEAK, "PROFALLOC_SIGNAL=USR2").status, KILLED);
    assert_peak_is_in("peak.json");
    RUN_SUBJECT("signal_self_twice", PEAK, "PROFALLOC_SIGNAL=USR2", "PROFALLOC_OUTPUT=heap.%n.txt");
    assert_string_equal(shell("ls heap* | xargs; rm *"), "heap.1.txt heap.2.txt heap.3.txt\n");
}

static void a_forked_child_has_a_file_of_its_own(void **state)
{
    skip_if_emulated();
    assert_int_equal(CLIMB("child", PEAK).status, 0);
    assert_peak_is_in("peak.*.json");
}

static void a_thread_that_holds_libc_s_locks_goes_on(void **state)
{
    assert_int_equal(CLIMB("locks", PEAK).status, KILLED);
    assert_peak_is_in("peak.json");
}

static void a_file_that_cannot_be_written_is_told_once_and_stops_nothing(void **state)
{
    struct outcome outcome = CLIMB("steps", "PROFALLOC_PEAK_OUTPUT=missing/peak.json");
    assert_int_equal(outcome.status, KILLED);
    assert_contains(outcome.errors, "No such file or directory");
    assert_lacks(strstr(outcome.errors, "peak.json") + 1, "peak.json");
}

static void the_symbolizer_runs_only_at_exit(void **state)
{
    skip_if_emulated();
    shell("printf '#!/bin/sh\\necho >>started\\n' >addr2line; chmod +x addr2line");
    assert_int_equal(CLIMB("steps", PEAK, "PROFALLOC_SYMBOLIZER=./addr2line").status, KILLED);
    assert_int_not_equal(access("started", F_OK), 0);
    assert_int_equal(CLIMB("exit", PEAK, "PROFALLOC_SYMBOLIZER=./addr2line").status, 0);
    assert_int_equal(access("started", F_OK), 0);
}

/* Ends with 1 if nothing waited. Were each step to wait, the test's watchdog would end it. */
static void climb_without_a_watcher(void)
{
    pfa_options.peak_output = "peak.json";
    pfa_reports_prepare(NULL);
    pfa_peak_alarm_arm();
    uint64_t start = pfa_os_time();
    static void *volatile held;
    for (int step = 0; step < 1000; step++)
        held = malloc(MIB);
    _exit(!held || pfa_os_time() - start < NANOSECONDS_PER_SECOND);
}

static void a_report_that_never_comes_is_waited_for_once(void **state)
{
    RUN_OK(.function = climb_without_a_watcher);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(a_kill_right_after_any_rise_leaves_nine_tenths_of_it),
        IN_EMPTY_FOLDER(a_watcher_that_also_takes_a_signal_is_woken),
        IN_EMPTY_FOLDER(a_forked_child_has_a_file_of_its_own),
        IN_EMPTY_FOLDER(a_thread_that_holds_libc_s_locks_goes_on),
        IN_EMPTY_FOLDER(a_file_that_cannot_be_written_is_told_once_and_stops_nothing),
        IN_EMPTY_FOLDER(the_symbolizer_runs_only_at_exit),
        IN_EMPTY_FOLDER(a_report_that_never_comes_is_waited_for_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
