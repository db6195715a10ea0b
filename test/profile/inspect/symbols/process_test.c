/* A tool runs unseen by its host, and cannot hold it up for ever. */
#include "test/support/support.h"

#include "profile/inspect/symbols/tools/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHORT_LIMIT (NANOSECONDS_PER_SECOND / 5)
#define NO_LIMIT UINT64_MAX

enum { HOST_DESCRIPTOR = 100 };

static int open_high(const char *path, int flags)
{
    int low = open(path, flags, 0600), high = fcntl(low, F_DUPFD, FIRST_UNUSED_DESCRIPTOR);
    close(low);
    return high;
}

static enum process_end run_shell(const char *line, uint64_t idle_limit, uint64_t total_limit)
{
    if (is_emulated())
        skip();
    struct subprocess process = {
        .arguments = (const char *[]){ "/bin/sh", "-c", line, NULL },
        .environment = (const char *[]){ "PATH=/usr/bin:/bin", NULL },
        .input = open_high("/dev/null", O_RDONLY),
        .output = open_high(scratch_path("output"), O_WRONLY | O_CREAT | O_TRUNC),
        .file = -1,
        .idle_nanoseconds = idle_limit,
        .total_nanoseconds = total_limit,
    };
    enum process_end end = pfa_run_process(&process);
    close(process.input);
    close(process.output);
    assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
    assert_int_equal(errno, ECHILD);
    return end;
}

static void the_exit_status_is_known_even_if_the_host_ignores_children(void **state)
{
    signal(SIGCHLD, SIG_IGN);
    assert_int_equal(run_shell("exit 0", NO_LIMIT, NO_LIMIT), PROCESS_SUCCEEDED);
    assert_int_equal(run_shell("exit 2", NO_LIMIT, NO_LIMIT), PROCESS_FAILED);
    signal(SIGCHLD, SIG_DFL);
}

static void neither_the_tool_nor_its_supervisor_holds_a_descriptor_of_the_host(void **state)
{
    assert_int_equal(dup2(STDOUT_FILENO, HOST_DESCRIPTOR), HOST_DESCRIPTOR);
    run_shell("ls /proc/$$/fd; ls /proc/$PPID/fd", NO_LIMIT, NO_LIMIT);
    assert_string_equal(read_file(scratch_path("output"), NULL), "0\n1\n2\n0\n1\n2\n");
    close(HOST_DESCRIPTOR);
}

static void an_idle_tool_is_killed(void **state)
{
    assert_int_equal(run_shell("sleep 1000", SHORT_LIMIT, NO_LIMIT), PROCESS_TIMED_OUT);
}

static void a_busy_tool_is_killed_in_the_end(void **state)
{
    assert_int_equal(run_shell("while :; do :; done", NO_LIMIT, SHORT_LIMIT), PROCESS_TIMED_OUT);
}

static volatile sig_atomic_t handler_calls;

static void count_call(int number)
{
    handler_calls++;
}

static void a_signal_for_the_host_is_handled_once_and_only_there(void **state)
{
    signal(SIGUSR1, count_call);
    signal(SIGCHLD, count_call);
    const char *line = formatted("kill -USR1 $PPID %d", getpid());
    assert_int_equal(run_shell(line, NO_LIMIT, NO_LIMIT), PROCESS_SUCCEEDED);
    assert_int_equal(handler_calls, 1);
    signal(SIGCHLD, SIG_DFL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_exit_status_is_known_even_if_the_host_ignores_children),
        cmocka_unit_test(neither_the_tool_nor_its_supervisor_holds_a_descriptor_of_the_host),
        cmocka_unit_test(an_idle_tool_is_killed),
        cmocka_unit_test(a_busy_tool_is_killed_in_the_end),
        cmocka_unit_test(a_signal_for_the_host_is_handled_once_and_only_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
