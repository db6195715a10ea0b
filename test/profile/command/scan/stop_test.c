/* A process is none the worse for being stopped, and is stopped in no state that looks like a leak.
 */
#include "alloc/base/os.h"
#include "test/profile/command/scan/scanning.h"

#include <sys/ptrace.h>

static const char *states_of(struct service subject)
{
    return shell(formatted("cat /proc/%s/task/*/status 2>/dev/null | grep -E '^(State|TracerPid)'",
                           subject.id));
}

static long count_in(const char *variable, long by_default)
{
    return getenv(variable) ? strtol(getenv(variable), NULL, 10) : by_default;
}

static void a_busy_process_shows_no_leak(void **state)
{
    struct service subject = start_subject("", PROGRAM("churn"), "");
    for (long left = count_in("SCANS", 10); left > 0; left--)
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

/* What the command says goes to the file "errors". */
static int start_scan(struct service subject)
{
    int command = fork();
    if (command == 0) {
        dup2(creat("errors", S_IRUSR | S_IWUSR), STDERR_FILENO);
        setenv("PROFALLOC_SYMBOLIZER", "none", 1);
        execl(BUILT("profalloc"), "profalloc", "report", subject.id, "--leaks", "-o", "/dev/null",
              (char *)NULL);
        _exit(1);
    }
    return command;
}

/* False if the command has ended first. It is left to be waited for. */
static bool await_stop(struct service subject, int command)
{
    const char *path = formatted("/proc/%s/status", subject.id);
    for (char status[1024] = ""; !strstr(status, "tracing stop");) {
        siginfo_t news = { 0 };
        waitid(P_PID, (id_t)command, &news, WEXITED | WNOHANG | WNOWAIT);
        if (news.si_pid != 0)
            return false;
        int file = open(path, O_RDONLY);
        assert_true(read(file, status, sizeof status - 1) > 0);
        close(file);
    }
    return true;
}

/* Returns a command that has itself been stopped, while it holds the process. */
static int catch_a_scan(struct service subject)
{
    for (;;) {
        int command = start_scan(subject);
        if (await_stop(subject, command)) {
            kill(command, SIGSTOP);
            waitid(P_PID, (id_t)command, &(siginfo_t){ 0 }, WSTOPPED | WEXITED | WNOWAIT);
            if (strstr(states_of(subject), "tracing stop"))
                return command;
        }
        kill(command, SIGKILL);
        waitpid(command, NULL, 0);
    }
}

static void it_resumes_when_the_command_is_killed(void **state)
{
    struct service subject = start_subject("", PROGRAM("churn"), "");
    for (int caught = 0; caught < 3; caught++) {
        int command = catch_a_scan(subject);
        kill(command, SIGKILL);
        waitpid(command, NULL, 0);
        assert_lacks(states_of(subject), "stop");
    }
    assert_int_equal(scan(subject.id)->scan->unreachable.chunks, 0);
    stop_service(subject);
}

static void it_resumes_when_the_command_makes_no_progress(void **state)
{
    struct service subject = start_subject("", PROGRAM("service"), "");
    waitpid(catch_a_scan(subject), NULL, 0);
    assert_lacks(states_of(subject), "stop");
    stop_service(subject);
}

static void it_resumes_when_a_thread_cannot_be_stopped(void **state)
{
    struct service subject = start_subject("", PROGRAM("fickle"), "vfork");
    while (access("in_vfork", F_OK) != 0)
        usleep(1000);
    struct outcome outcome = PROFALLOC("report", subject.id, "--leaks");
    /* On a busy machine the command's last resort may come before it can say why. */
    if (outcome.status != 128 + SIGKILL)
        assert_gave_up(outcome, "stayed in the kernel");
    assert_lacks(states_of(subject), "stop");
    stop_service(subject);
}

/* The first rounds act at the worst moment, which is as soon as the process is traced. */
static void an_exec_an_exit_or_a_kill_waits_for_no_deadline(void **state)
{
    static const char *const endings[] = { "exec", "exit", "kill" };
    uint64_t seed = 1, longest = 0;
    long rounds = count_in("ENDINGS", 12), interrupted = 0;
    for (long round = 0; round < rounds; round++) {
        const char *ending = endings[round % 3];
        int delay = round / 3 % 2 == 0 ? 0 : 1 + (int)(next_random(&seed) % 20000);
        struct service subject =
            start_subject("", PROGRAM("fickle"), formatted("%s %d", ending, delay));
        uint64_t began = pfa_os_time();
        int command = start_scan(subject), status;
        if (strcmp(ending, "kill") != 0) {
            assert_int_equal(write(subject.input, "", 1), 1);
        } else {
            if (delay == 0)
                await_stop(subject, command);
            usleep((useconds_t)delay);
            kill(subject.process_id, SIGKILL);
        }
        waitpid(command, &status, 0);
        longest = GREATER(longest, pfa_os_time() - began);
        assert_true(WIFEXITED(status));
        assert_lacks(read_file("errors", NULL), "let go");
        interrupted += strstr(read_file("errors", NULL), "meanwhile") != NULL;
        stop_service(subject);
    }
    print_message("%ld of %ld scans lost their process during the stop; the longest took %.2f s\n",
                  interrupted, rounds, (double)longest / NANOSECONDS_PER_SECOND);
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
        IN_EMPTY_FOLDER(it_resumes_when_the_command_makes_no_progress),
        IN_EMPTY_FOLDER(it_resumes_when_a_thread_cannot_be_stopped),
        IN_EMPTY_FOLDER(an_exec_an_exit_or_a_kill_waits_for_no_deadline),
        IN_EMPTY_FOLDER(a_process_that_was_stopped_stays_so),
        IN_EMPTY_FOLDER(a_debugger_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
