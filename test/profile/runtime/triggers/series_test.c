/* Reports on disk stay few: none at exit if so asked, and only the newest of a series. */
#include "test/profile/runtime/triggers/folder.h"

#define NUMBERED "PROFALLOC_OUTPUT=heap.%n.txt"
/* Above any process id that Linux gives. */
#define ENDED "5000000"

static void without_the_exit_report_only_the_signal_writes(void **state)
{
    RUN_SUBJECT("signal_self_twice", NUMBERED, "PROFALLOC_SIGNAL=USR2",
                "PROFALLOC_REPORT_AT_EXIT=off");
    assert_one_line(RUN_SUBJECT("fork_child", NUMBERED, "PROFALLOC_REPORT_AT_EXIT=off").errors,
                    "no report will be written");
    assert_string_equal(shell("ls -A"), "heap.1.txt\nheap.2.txt\n");
}

static void a_series_keeps_its_newest_files_and_goes_on_after_a_restart(void **state)
{
    RUN_SUBJECT("signal_self_twice", NUMBERED, "PROFALLOC_SIGNAL=USR2", "PROFALLOC_KEEP=2");
    assert_string_equal(shell("ls -A"), "heap.2.txt\nheap.3.txt\n");
    RUN_SUBJECT("plain", NUMBERED, "PROFALLOC_KEEP=2");
    assert_string_equal(shell("ls -A"), "heap.3.txt\nheap.4.txt\n");
}

static void files_that_the_pattern_cannot_give_stay(void **state)
{
    shell("touch heap.9.txt heap.01.txt heap.1.txt.old heap.2.html heap..txt heap.x.txt xeap.3.txt;"
          "mkdir heap.4.txt; ln -s heap.x.txt heap.5.txt");
    RUN_SUBJECT("plain", NUMBERED, "PROFALLOC_KEEP=1");
    assert_string_equal(shell("LC_ALL=C ls -A | xargs"),
                        "heap..txt heap.01.txt heap.1.txt.old heap.10.txt heap.2.html heap.4.txt "
                        "heap.5.txt heap.x.txt xeap.3.txt\n");
}

static void ended_processes_share_one_allowance_and_running_ones_keep_theirs(void **state)
{
    static const char *const outputs[] = { "PROFALLOC_OUTPUT=heap.%n.%p.txt", NUMBERED };
    for (size_t i = 0; i < 2; i++) {
        shell(formatted("rm -f *; touch -d 2001-01-01 heap.7." ENDED "1.txt heap.1.%d.txt;"
                        "touch -d 2002-01-01 heap.1." ENDED "2.txt",
                        getpid()));
        RUN_SUBJECT("plain", outputs[i], "PROFALLOC_KEEP=1");
        assert_string_equal(shell("ls *." ENDED "*; ls | wc -l"), "heap.1." ENDED "2.txt\n3\n");
    }
}

static void a_pattern_whose_files_cannot_be_told_apart_is_named(void **state)
{
    static const char *const outputs[] = { "PROFALLOC_OUTPUT=heap.txt", "PROFALLOC_OUTPUT=%p%n.txt",
                                           "PROFALLOC_OUTPUT=%n/heap.txt" };
    shell("mkdir 1");
    for (size_t i = 0; i < 3; i++)
        assert_one_line(RUN_SUBJECT("plain", outputs[i], "PROFALLOC_KEEP=1").errors,
                        "PROFALLOC_KEEP removes files only of an output with %n");
    assert_one_line(RUN_SUBJECT("plain", NUMBERED, "PROFALLOC_KEEP=0").errors, "from 1 to");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(without_the_exit_report_only_the_signal_writes),
        IN_EMPTY_FOLDER(a_series_keeps_its_newest_files_and_goes_on_after_a_restart),
        IN_EMPTY_FOLDER(files_that_the_pattern_cannot_give_stay),
        IN_EMPTY_FOLDER(ended_processes_share_one_allowance_and_running_ones_keep_theirs),
        IN_EMPTY_FOLDER(a_pattern_whose_files_cannot_be_told_apart_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
