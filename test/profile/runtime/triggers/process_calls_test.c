/* A program changes its ids and namespaces as it would without the watcher, which then goes on. */
#include "test/profile/runtime/triggers/folder.h"

#define CONFINED BUILT("test/profile/runtime/triggers/programs/confined")

static const char *const triggers[] = { "PROFALLOC_SIGNAL=USR2", "PROFALLOC_INTERVAL=20ms" };

/* It takes rights that the user or the kernel may not give, and an emulator has more threads. */
static void skip_unless_possible(const char *change)
{
    skip_if_emulated();
    if (RUN(.program = CONFINED, .arguments = { change, "only" }).status != 0)
        skip();
}

static void check_reports_go_on(const char *program, const char *change)
{
    for (size_t i = 0; i < sizeof triggers / sizeof *triggers; i++) {
        struct outcome outcome =
            RUN_OK(.program = program, .arguments = { change }, .directory = ".",
                   .preload = strcmp(program, CONFINED) == 0,
                   .environment = { "PROFALLOC_OUTPUT=heap.txt", "PROFALLOC_SYMBOLIZER=none",
                                    triggers[i] });
        assert_contains(read_file("heap.txt", NULL), "profalloc: heap of");
        assert_lacks(outcome.errors, "cannot start a thread");
    }
}

static void check_in_every_link(const char *change)
{
    skip_unless_possible(change);
    check_reports_go_on(CONFINED, change);
    check_reports_go_on(CONFINED ".linked", change);
    check_reports_go_on(CONFINED ".static", change);
    RUN_OK(.program = CONFINED, .arguments = { change, "only" }, .preload = true);
    RUN_OK(.program = CONFINED ".static", .arguments = { change, "only" });
}

static void the_group_changes_after_the_user_with_kept_capabilities(void **state)
{
    check_in_every_link("keep_capabilities");
}

static void the_shared_library_need_not_see_capabilities_change(void **state)
{
    skip_unless_possible("keep_capabilities_without_libc");
    check_reports_go_on(CONFINED, "keep_capabilities_without_libc");
}

static void every_change_of_id_is_refused_after_capabilities_are_dropped(void **state)
{
    skip_unless_possible("drop_capabilities");
    check_reports_go_on(CONFINED, "drop_capabilities");
}

static void a_call_that_needs_one_thread_succeeds(void **state)
{
    check_in_every_link("one_thread");
}

static void user_and_mount_namespaces_can_be_entered(void **state)
{
    check_in_every_link("namespaces");
}

static void children_of_fork_and_vfork_make_the_calls(void **state)
{
    check_in_every_link("children");
}

static void threads_make_the_calls_at_the_same_time(void **state)
{
    check_in_every_link("two_threads");
}

static void a_pause_writes_no_report(void **state)
{
    skip_unless_possible("one_thread");
    RUN_OK(.program = CONFINED, .arguments = { "one_thread", "only" }, .directory = ".",
           .preload = true,
           .environment = { "PROFALLOC_OUTPUT=heap.%n.txt", "PROFALLOC_SIGNAL=USR2" });
    assert_string_equal(shell("ls -A"), "heap.1.txt\n");
}

/* The program ends only once it has seen a report in its own mount. */
static void reports_follow_the_process_into_its_own_mounts(void **state)
{
    skip_if_emulated();
    if (RUN(.program = CONFINED, .arguments = { "mounts", "only" }, .directory = ".").status != 0)
        skip();
    RUN_OK(.program = CONFINED, .arguments = { "mounts" }, .directory = ".", .preload = true,
           .environment = { "PROFALLOC_OUTPUT=heap.txt", "PROFALLOC_SIGNAL=USR2" });
    assert_string_equal(shell("ls -A"), "");
}

static void an_exit_by_signal_during_a_pause_still_reports(void **state)
{
    skip_if_emulated();
    RUN_OK(.program = CONFINED, .arguments = { "exit_by_signal" }, .directory = ".",
           .preload = true,
           .environment = { "PROFALLOC_OUTPUT=heap.txt", "PROFALLOC_SIGNAL=USR2" });
    assert_contains(read_file("heap.txt", NULL), "profalloc: heap of");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(the_group_changes_after_the_user_with_kept_capabilities),
        IN_EMPTY_FOLDER(the_shared_library_need_not_see_capabilities_change),
        IN_EMPTY_FOLDER(every_change_of_id_is_refused_after_capabilities_are_dropped),
        IN_EMPTY_FOLDER(a_call_that_needs_one_thread_succeeds),
        IN_EMPTY_FOLDER(user_and_mount_namespaces_can_be_entered),
        IN_EMPTY_FOLDER(children_of_fork_and_vfork_make_the_calls),
        IN_EMPTY_FOLDER(threads_make_the_calls_at_the_same_time),
        IN_EMPTY_FOLDER(a_pause_writes_no_report),
        IN_EMPTY_FOLDER(reports_follow_the_process_into_its_own_mounts),
        IN_EMPTY_FOLDER(an_exit_by_signal_during_a_pause_still_reports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
