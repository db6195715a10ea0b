/* profalloc_dump's files appear whole or not at all, wherever the path leads. */
#include "profalloc.h"
#include "profile/runtime/dump/dump.h"
#include "profile/support/options.h"
#include "test/profile/runtime/triggers/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_fails_with(int result, int error)
{
    int actual = errno;
    assert_int_equal(result, -1);
    assert_int_equal(actual, error);
}

static void each_ending_gives_its_format(void **state)
{
    const char *const cases[][2] = {
        { "a.TXT", TEXT_REPORT },    { "a.Html", "<html" },         { "a.pb.gz", "\x1f\x8b" },
        { "a.json", "\"version\"" }, { "a.folded", "each_ending" },
    };
    profalloc_set_sample_rate(1);
    void *volatile held = malloc(1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(profalloc_dump(cases[i][0]), 0);
        assert_contains(read_file(cases[i][0], NULL), cases[i][1]);
    }
    free(held);
}

static void a_public_file_is_replaced_by_a_private_one(void **state)
{
    shell("echo old >a.txt; chmod 666 a.txt");
    mode_t mask_before = umask(0);
    assert_int_equal(profalloc_dump("a.txt"), 0);
    umask(mask_before);
    assert_string_equal(shell("stat -c %a a.txt; ls -A"), "600\na.txt\n");
    assert_contains(read_file("a.txt", NULL), TEXT_REPORT);
}

static void dump_with_unknown_endings(void)
{
    if (profalloc_dump(NULL) != -1 || profalloc_dump_fd(STDOUT_FILENO, "xml") != -1 ||
        profalloc_dump("a.svg") != -1 || errno != EINVAL)
        abort();
}

static void an_unknown_ending_lists_the_known_ones(void **state)
{
    struct outcome outcome = RUN_OK(.function = dump_with_unknown_endings, .directory = ".");
    assert_contains(outcome.errors, "\"a.svg\": expected .txt, .html, .pb.gz, .folded or .json\n");
    assert_string_equal(outcome.output, "");
    assert_string_equal(shell("ls -A"), "");
}

static void failures_set_errno(void **state)
{
    shell("mkdir folder.txt; ln -s /dev/full full.txt; ln -s loop.txt loop.txt");
    assert_fails_with(profalloc_dump("missing/a.txt"), ENOENT);
    assert_fails_with(profalloc_dump("folder.txt"), EISDIR);
    assert_fails_with(profalloc_dump("full.txt"), ENOSPC);
    assert_fails_with(profalloc_dump("loop.txt"), ELOOP);
    assert_fails_with(profalloc_dump_fd(-1, "txt"), EBADF);
}

static void dump_past_the_size_limit(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ KIB, KIB });
    if (profalloc_dump("a.html") != -1 || errno != EFBIG)
        abort();
}

static void a_failed_write_keeps_the_old_file(void **state)
{
    shell("echo old >a.html");
    RUN_OK(.function = dump_past_the_size_limit, .directory = ".");
    assert_string_equal(shell("ls -A; cat a.html"), "a.html\nold\n");
}

static void die_while_writing(void)
{
    static struct destination destination;
    if (pfa_destination_open(&destination, "a.txt") == 0 &&
        write(destination.descriptor, "half", 4) == 4 && destination.kind == DESTINATION_UNNAMED)
        (void)raise(SIGKILL);
}

static void a_kill_while_writing_leaves_nothing(void **state)
{
    int unnamed = open(".", O_TMPFILE | O_WRONLY, S_IRUSR);
    if (unnamed < 0)
        skip();
    close(unnamed);
    assert_int_equal(RUN(.function = die_while_writing, .directory = ".").status, 128 + SIGKILL);
    assert_string_equal(shell("ls -A"), "");
}

static void links_are_followed_and_kept(void **state)
{
    shell("mkdir in; ln -s in/next latest.txt; ln -s ../real in/next");
    for (int round = 0; round < 2; round++) { /* dangling, then not */
        assert_int_equal(profalloc_dump("latest.txt"), 0);
        assert_contains(read_file("real", NULL), TEXT_REPORT);
        assert_string_equal(shell("readlink latest.txt; : >real"), "in/next\n");
    }
}

static void a_fifo_is_written_in_place_and_never_waited_on_for_ever(void **state)
{
    assert_int_equal(mkfifo("pipe.json", S_IRWXU), 0);
    assert_fails_with(profalloc_dump("pipe.json"), EPIPE);
    int reader = open("pipe.json", O_RDONLY | O_NONBLOCK);
    assert_true(fcntl(reader, F_SETPIPE_SZ, MIB) > 0);
    assert_int_equal(profalloc_dump("pipe.json"), 0);
    char first = 0;
    assert_int_equal(read(reader, &first, 1), 1);
    assert_int_equal(first, '{');
    close(reader);
}

static void dump_between_two_lines(void)
{
    dprintf(STDOUT_FILENO, "before\n");
    if (profalloc_dump("/dev/stdout") != 0 || profalloc_dump_fd(STDOUT_FILENO, "JSON") != 0)
        abort();
    dprintf(STDOUT_FILENO, "after\n");
}

static void stdout_keeps_the_program_s_own_output(void **state)
{
    const char *output = RUN_OK(.function = dump_between_two_lines).output;
    assert_ptr_equal(strstr(output, "before\n"), output);
    assert_contains(output, TEXT_REPORT);
    assert_contains(output, "\"version\"");
    assert_string_equal(output + strlen(output) - strlen("after\n"), "after\n");
}

static void a_closed_pipe_is_an_error_and_no_signal(void **state)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    assert_fails_with(profalloc_dump_fd(ends[1], "txt"), EPIPE);
    close(ends[1]);
}

int main(void)
{
    pfa_options.symbolizer = ""; /* lines are slow to find, and no test here reads them */
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(each_ending_gives_its_format),
        IN_EMPTY_FOLDER(a_public_file_is_replaced_by_a_private_one),
        IN_EMPTY_FOLDER(an_unknown_ending_lists_the_known_ones),
        IN_EMPTY_FOLDER(failures_set_errno),
        IN_EMPTY_FOLDER(a_failed_write_keeps_the_old_file),
        IN_EMPTY_FOLDER(a_kill_while_writing_leaves_nothing),
        IN_EMPTY_FOLDER(links_are_followed_and_kept),
        IN_EMPTY_FOLDER(a_fifo_is_written_in_place_and_never_waited_on_for_ever),
        IN_EMPTY_FOLDER(stdout_keeps_the_program_s_own_output),
        IN_EMPTY_FOLDER(a_closed_pipe_is_an_error_and_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
