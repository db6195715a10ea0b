/* The guards leave their host alone: its handlers, masks, stacks, children and files. */
#include "test/support/support.h"

#include <signal.h>
#include <string.h>

#define HOST BUILT("test/profile/runtime/guard/programs/sharing_host")

static struct outcome run_host(const char *scenario, const char *setting)
{
    return RUN(.program = HOST, .arguments = { scenario }, .preload = true,
               .environment = { formatted("PROFALLOC_GUARD=%s", setting) });
}

static const char *check(struct outcome outcome, size_t reports)
{
    assert_string_equal(outcome.output, "done\n");
    assert_int_equal(outcome.status, 0);
    size_t count = 0;
    for (const char *next = outcome.errors; (next = strstr(next, "ERROR: profalloc")); next++)
        count++;
    if (count != reports)
        fail_msg("%zu reports, and not %zu:\n%s", count, reports, outcome.errors);
    return outcome.errors;
}

static const char *expect(const char *scenario, size_t reports)
{
    return check(run_host(scenario, "all"), reports);
}

static void the_hosts_handler_gets_its_own_faults_and_no_others(void **state)
{
    expect("handler_after", 1);
    expect("our_handler_restored", 1);
    expect("protected_block", 0);
    expect("child_resets_handlers", 1);
}

static void a_static_host_may_have_its_handler_first(void **state)
{
    static const char *const scenarios[] = { "handler_before", "handler_after", "blocking_thread" };
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        check(RUN(.program = HOST ".static", .arguments = { scenarios[i] },
                  .environment = { "PROFALLOC_GUARD=all" }),
              1);
}

static void without_guards_each_call_reaches_the_next_interposer_unchanged(void **state)
{
    check(RUN(.program = HOST ".static", .arguments = { "each_signal_call" }), 0);
    /* With large pages, qemu's loader runs out of memory at a second preloaded library. */
    if (is_emulated())
        skip();
    struct outcome outcome =
        RUN(.shell = "exec env \"$PRELOAD:$1\" " HOST " each_signal_call",
            .arguments = { BUILT("test/profile/runtime/guard/plugins/signal_logger.so") });
    assert_contains(check(outcome, 0),
                    "sigaction signal __sysv_signal sigprocmask pthread_sigmask");
}

static void a_crash_is_still_a_crash(void **state)
{
    assert_int_equal(run_host("crash", "all").status, 128 + SIGSEGV);
    assert_int_equal(run_host("sent_signal", "all").status, 128 + SIGSEGV);
    struct outcome second_fault = run_host("handler_that_resets", "all");
    assert_string_equal(second_fault.output, "first fault handled\n");
    assert_int_equal(second_fault.status, 128 + SIGSEGV);
}

static void a_thread_that_blocks_every_signal_survives_and_is_named(void **state)
{
    expect("blocking_handler", 1);
    const char *report = expect("blocking_thread", 1);
    static const char *const in_order[] = { "reader",      "read_record", "named_reader",
                                            "freed by",    "drop_record", "previously allocated by",
                                            "make_record", "created by",  "blocking_thread" };
    for (size_t i = 0; i < sizeof in_order / sizeof *in_order; i++) {
        assert_contains(report, in_order[i]);
        report = strstr(report, in_order[i]);
    }
}

static void a_small_alternate_stack_is_enough_for_the_whole_stack(void **state)
{
    const char *report = expect("small_signal_stack", 1);
    assert_contains(report, "read_record");
    assert_true(strstr(report, " main") < strstr(report, "freed by"));
}

static void a_fault_is_reported_once_however_often_it_happens(void **state)
{
    expect("repeated", 1);
    expect("racing_readers", 1);
}

static void freed_blocks_that_stay_in_use_stop_faulting(void **state)
{
    expect("lasting_use", 1);
}

static void each_child_of_a_busy_parent_has_its_own_faults(void **state)
{
    if (is_emulated())
        skip(); /* The emulator's own locks do not survive such a fork. */
    expect("forks", 10);
}

static void a_system_call_fails_on_a_freed_block(void **state)
{
    expect("system_call", 0);
}

static void a_correct_program_has_no_fault(void **state)
{
    assert_string_equal(expect("correct_use", 0), "");
    check(run_host("correct_use", "all,underflow"), 0);
    check(run_host("correct_use", "on"), 0);
}

static void a_sandbox_needs_to_allow_no_more(void **state)
{
    if (is_emulated())
        skip();
    expect("confined", 0);
    check(run_host("confined", "on"), 0);
}

static void addresses_are_used_again_once_the_pool_has_gone_round(void **state)
{
    if (is_emulated())
        skip(); /* It takes time for each page of addresses. */
    expect("round_the_pool", 1);
}

static void a_correct_program_keeps_its_mappings_its_limits_and_its_pace(void **state)
{
    expect("growing_buffer", 0);
    if (is_emulated())
        return;
    expect("child_frees", 0);
    expect("locked_memory", 0);
    check(RUN(.shell = "ulimit -d 400000; exec env PROFALLOC_GUARD=all $PRELOAD " HOST
                       " round_the_pool"),
          1);
}

static void a_signal_handler_may_fault_while_a_fault_is_handled(void **state)
{
    assert_string_equal(run_host("faults_under_a_timer", "all").output, "done\n");
}

static void past_its_limit_all_says_so_and_still_covers_other_sites(void **state)
{
    assert_lacks(expect("many_live", 1), "unguarded");
    assert_contains(check(run_host("many_live", "all,limit=100"), 1), "the limit is 100 live");
}

static void no_report_goes_into_a_file_that_got_the_number_of_stderr(void **state)
{
    expect("reused_descriptor", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hosts_handler_gets_its_own_faults_and_no_others),
        cmocka_unit_test(a_static_host_may_have_its_handler_first),
        cmocka_unit_test(without_guards_each_call_reaches_the_next_interposer_unchanged),
        cmocka_unit_test(a_crash_is_still_a_crash),
        cmocka_unit_test(a_thread_that_blocks_every_signal_survives_and_is_named),
        cmocka_unit_test(a_small_alternate_stack_is_enough_for_the_whole_stack),
        cmocka_unit_test(a_fault_is_reported_once_however_often_it_happens),
        cmocka_unit_test(freed_blocks_that_stay_in_use_stop_faulting),
        cmocka_unit_test(each_child_of_a_busy_parent_has_its_own_faults),
        cmocka_unit_test(a_system_call_fails_on_a_freed_block),
        cmocka_unit_test(a_correct_program_has_no_fault),
        cmocka_unit_test(a_sandbox_needs_to_allow_no_more),
        cmocka_unit_test(addresses_are_used_again_once_the_pool_has_gone_round),
        cmocka_unit_test(a_correct_program_keeps_its_mappings_its_limits_and_its_pace),
        cmocka_unit_test(a_signal_handler_may_fault_while_a_fault_is_handled),
        cmocka_unit_test(past_its_limit_all_says_so_and_still_covers_other_sites),
        cmocka_unit_test(no_report_goes_into_a_file_that_got_the_number_of_stderr),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
