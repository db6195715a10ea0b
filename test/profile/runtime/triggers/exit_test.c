/* PROFALLOC_OUTPUT gets a report at exit from each process, whatever it did before. The library is
 * preloaded. */
#include "alloc/base/metadata.h"
#include "profile/runtime/options/settings.h"
#include "profile/runtime/triggers/triggers.h"
#include "test/profile/runtime/triggers/folder.h"

#define HELD "\n1234567 byte(s)"

static void nothing_is_started_kept_or_printed_unless_asked(void **state)
{
    struct outcome without = RUN_OK(.program = SUBJECT, .arguments = { "print_resources" });
    struct outcome with = RUN_SUBJECT("print_resources", "PROFALLOC_SAMPLE_RATE=1");
    assert_string_equal(with.output, without.output);
    assert_string_equal(with.errors, "");
    assert_string_not_equal(RUN_SUBJECT("print_resources", "PROFALLOC_SIGNAL=USR2").output,
                            without.output);
}

static void assert_report_follows_destructors(const char *report)
{
    assert_contains(report, "Live Heap Allocations: 123");
    assert_contains(report, HELD);
    assert_contains(report, "hold_memory");
}

static void the_report_comes_after_destructors(void **state)
{
    assert_report_follows_destructors(RUN_SUBJECT("plain", "PROFALLOC_OUTPUT=stderr").errors);
}

static void the_report_comes_after_destructors_in_a_static_program(void **state)
{
    assert_report_follows_destructors(RUN_OK(.program = STATIC_SUBJECT, .arguments = { "plain" },
                                             .environment = { "PROFALLOC_OUTPUT=stderr" })
                                          .errors);
}

static void a_preloaded_copy_leaves_the_report_to_a_linked_one(void **state)
{
    RUN_OK(.program = LINKED_SUBJECT, .arguments = { "plain" }, .preload = true, .directory = ".",
           .environment = { "PROFALLOC_OUTPUT=heap.txt" });
    assert_report_follows_destructors(read_file("heap.txt", NULL));
}

static void every_listed_file_is_written_where_the_program_started(void **state)
{
    RUN_SUBJECT("change_folder", "PROFALLOC_OUTPUT=a.txt,b.%n.json");
    assert_string_equal(shell("stat -c '%n %a' $(ls -A)"), "a.txt 600\nb.1.json 600\n");
}

static void a_second_run_continues_the_sequence(void **state)
{
    RUN_SUBJECT("plain", "PROFALLOC_OUTPUT=%n.txt");
    RUN_SUBJECT("plain", "PROFALLOC_OUTPUT=%n.txt");
    assert_string_equal(shell("ls -A"), "1.txt\n2.txt\n");
}

static void a_forked_child_adds_its_id(void **state)
{
    const char *child = RUN_SUBJECT("fork_child", "PROFALLOC_OUTPUT=heap.txt").output;
    assert_string_equal(shell("ls -A"), formatted("heap.%s.txt\nheap.txt\n", child));
}

static void exec_keeps_the_first_process_first_and_descendants_in_its_folder(void **state)
{
    skip_if_emulated();
    const char *child = shell("env $PRELOAD PROFALLOC_OUTPUT=heap.txt sh -c "
                              "'cd /; $0 plain & printf $!; wait; exec env $0 plain' \"$1\"");
    assert_string_equal(shell("ls -A"), formatted("heap.%s.txt\nheap.txt\n", child));
    assert_contains(read_file("heap.txt", NULL), HELD);
}

static void closing_stderr_loses_neither_report_nor_error(void **state)
{
    assert_contains(RUN_SUBJECT("close_stderr", "PROFALLOC_OUTPUT=stderr").errors, HELD);
    assert_contains(RUN_SUBJECT("close_stderr_in_child", "PROFALLOC_OUTPUT=stderr").errors, HELD);
    assert_one_line(RUN_SUBJECT("close_stderr", "PROFALLOC_OUTPUT=missing/heap.txt").errors,
                    "missing/heap.txt: No such file or directory");
}

static void a_file_that_took_stderr_s_number_gets_no_report(void **state)
{
    RUN_SUBJECT("reuse_every_descriptor", "PROFALLOC_OUTPUT=stderr");
    assert_string_equal(read_file("data", NULL), "");
}

static void a_full_disk_gets_one_line(void **state)
{
    assert_one_line(RUN_SUBJECT("plain", "PROFALLOC_OUTPUT=/dev/full").errors,
                    "profalloc: cannot write /dev/full: No space left on device");
}

static void exit_as_if_malloc_was_interrupted(void)
{
    char *environment[] = { "PROFALLOC_OUTPUT=heap.txt", NULL };
    pfa_options_load(environment);
    pfa_triggers_start(environment);
    lock_acquire(&pfa_metadata_lock);
    exit(0);
}

static void exit_from_a_handler_that_interrupted_malloc_does_not_hang(void **state)
{
    assert_one_line(RUN_OK(.function = exit_as_if_malloc_was_interrupted, .directory = ".").errors,
                    "a signal handler called exit");
}

static void a_privileged_program_ignores_the_variables(void **state)
{
    skip_if_emulated();
    /* `id` shows whether this user and this file system allow a set-gid program at all. */
    if (RUN(.shell = "cp \"$1\".static subject && cp $(command -v id) id && chgrp 1 subject id && "
                     "chmod g+s subject id && [ $(./id -g) != $(id -g) ]",
            .arguments = { SUBJECT }, .directory = ".")
            .status != 0)
        skip();
    assert_string_equal(shell("PROFALLOC_OUTPUT=heap.txt PROFALLOC_BAD=1 ./subject plain 2>&1; ls"),
                        "id\nsubject\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(nothing_is_started_kept_or_printed_unless_asked),
        IN_EMPTY_FOLDER(the_report_comes_after_destructors),
        IN_EMPTY_FOLDER(the_report_comes_after_destructors_in_a_static_program),
        IN_EMPTY_FOLDER(a_preloaded_copy_leaves_the_report_to_a_linked_one),
        IN_EMPTY_FOLDER(every_listed_file_is_written_where_the_program_started),
        IN_EMPTY_FOLDER(a_second_run_continues_the_sequence),
        IN_EMPTY_FOLDER(a_forked_child_adds_its_id),
        IN_EMPTY_FOLDER(exec_keeps_the_first_process_first_and_descendants_in_its_folder),
        IN_EMPTY_FOLDER(closing_stderr_loses_neither_report_nor_error),
        IN_EMPTY_FOLDER(a_file_that_took_stderr_s_number_gets_no_report),
        IN_EMPTY_FOLDER(a_full_disk_gets_one_line),
        IN_EMPTY_FOLDER(exit_from_a_handler_that_interrupted_malloc_does_not_hang),
        IN_EMPTY_FOLDER(a_privileged_program_ignores_the_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
