/* A process is none the worse for being stopped, and is stopped in no state that looks like a leak.
 */
#include "test/profile/command/scan/scanning.h"

#include <sys/ptrace.h>

static const char *states_of(struct service subject)
{
    return shell(formatted("cat /proc/%s/task/*/status 2>/dev/null | grep -E '^(State|TracerPid)'",
                           subject.id));
}

static void a_busy_process_shows_no_leak(void **state)
{
    const char *wanted = getenv("SCANS");
    struct service subject = start_subject("", PROGRAM("churn"), "");
    for (long left = wanted ? strtol(wanted, NULL, 10) : 10; left > 0; left--)
        RUN_OK(.program = BUILT("profalloc"), .environment = { "PROFALLOC_SYMBOLIZER=none" },
               .arguments = { "check", subject.id, "--max-unreachable", "0" });
    stop_service(subject);
}

static void roots_are_listed_once_it_stands_still(void **state)
{
    struct service subject = start_subject("", PROGRAM("moving_roots"), "");
    for (int left = 10; left > 0; left--) {
        const struct profalloc_scan *found = scan(subject.id)->scan;
        assert_int_equal(found->unreachable.chunks, 0);
        HOLDER(found, "epoll", 21);
        HOLDER(found, "mapping", 22);
    }
    stop_service(subject);
}

/* Returns whether the command was caught in the act. */
static bool kill_a_scan(struct service subject)
{
    int command = fork();
    if (command == 0) {
        execl(BUILT("profalloc"), "profalloc", "report", subject.id, "--leaks", "-o", "/dev/null",
              (char *)NULL);
        _exit(1);
    }
    for (char status[1024] = ""; !strstr(status, "tracing stop");) {
        if (waitpid(command, NULL, WNOHANG) != 0)
            return false;
        int file = open(formatted("/proc/%s/status", subject.id), O_RDONLY);
        assert_true(read(file, status, sizeof status - 1) > 0);
        close(file);
    }
    kill(command, SIGSTOP);
    waitid(P_PID, (id_t)command, &(siginfo_t){ 0 }, WSTOPPED | WEXITED | WNOWAIT);
    bool is_caught = strstr(states_of(subject), "tracing stop");
    kill(command, SIGKILL);
    waitpid(command, NULL, 0);
    return is_caught;
}

static void it_resumes_when_the_command_is_killed(void **state)
{
    struct service subject = start_subject("", PROGRAM("churn"), "");
    for (int caught = 0; caught < 3;) {
        caught += kill_a_scan(subject);
        assert_lacks(states_of(subject), "stop");
    }
    assert_int_equal(scan(subject.id)->scan->unreachable.chunks, 0);
    stop_service(subject);
}

static void a_process_that_was_stopped_stays_so(void **state)
{
    struct service subject = start_subject("", PROGRAM("service"), "");
    kill(subject.process_id, SIGSTOP);
    waitpid(subject.process_id, NULL, WUNTRACED);
    HOLDER(scan(subject.id)->scan, "table", 20000);
    while (!strstr(states_of(subject), "T (stopped)"))
        assert_lacks(states_of(subject), "sleeping");
    stop_service(subject);
}

static void a_debugger_is_named(void **state)
{
    struct service subject = start_subject("", PROGRAM("service"), "");
    assert_int_equal(ptrace(PTRACE_SEIZE, subject.process_id, 0, 0), 0);
    assert_gave_up(PROFALLOC("report", subject.id, "--leaks"),
                   formatted("process %d is tracing it", getpid()));
    stop_service(subject);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(a_busy_process_shows_no_leak),
        IN_EMPTY_FOLDER(roots_are_listed_once_it_stands_still),
        IN_EMPTY_FOLDER(it_resumes_when_the_command_is_killed),
        IN_EMPTY_FOLDER(a_process_that_was_stopped_stays_so),
        IN_EMPTY_FOLDER(a_debugger_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
