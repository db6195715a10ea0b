/* Behaves in one of the awkward ways that real programs do, named by its first argument. It knows
 * nothing of the library. Waits have no limit of their own: the test's watchdog ends a hang. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HELD = 1234567, FREED_LATE = 7654321, SPIKE = 50000000, HIGHEST_DESCRIPTOR = 1000 };

static void *volatile held, *volatile freed_late;
static char **arguments;
static volatile sig_atomic_t has_own_handler_run;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void nap(void)
{
    poll(NULL, 0, 2);
}

static void await(const char *pattern)
{
    glob_t found;
    while (glob(pattern, 0, NULL, &found) != 0)
        nap();
    globfree(&found);
}

static void await_child(void)
{
    int status;
    require(wait(&status) > 0 && status == 0);
}

__attribute__((noinline)) static void hold_memory(void)
{
    held = malloc(HELD);
}

__attribute__((destructor)) static void free_late(void)
{
    free(freed_late);
}

static void plain(void)
{
    freed_late = malloc(FREED_LATE);
}

static void change_folder(void)
{
    require(chdir("/") == 0);
}

static void close_stderr(void)
{
    require(fclose(stderr) == 0);
}

static void close_stderr_in_child(void)
{
    if (fork() == 0) {
        close_stderr();
        exit(0);
    }
    await_child();
    _exit(0);
}

static void reuse_every_descriptor(void)
{
    int data = open("data", O_CREAT | O_WRONLY, S_IRUSR | S_IWUSR);
    for (int descriptor = STDERR_FILENO; descriptor <= HIGHEST_DESCRIPTOR; descriptor++)
        dup2(data, descriptor);
}

static void fork_child(void)
{
    pid_t child = fork();
    if (child != 0) {
        printf("%d", child);
        await_child();
    }
}

static void skip_exit_handlers(void)
{
    _exit(0);
}

static void signal_self_twice(void)
{
    require(raise(SIGUSR2) == 0);
    await("heap.1.txt");
    require(kill(getpid(), SIGUSR2) == 0);
    await("heap.2.txt");
}

static void block_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    kill(getpid(), SIGUSR2);
    await(arguments[2]);
}

static void reset_signals(void)
{
    struct sigaction action;
    require(signal(SIGUSR2, SIG_DFL) != SIG_ERR);
    while (sigaction(SIGUSR2, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        nap();
    signal_self_twice();
}

static void note_signal(int signal)
{
    has_own_handler_run = 1;
}

static void handle_signal(void)
{
    struct stat errors;
    require(signal(SIGUSR2, note_signal) != SIG_ERR);
    kill(getpid(), SIGUSR2);
    while (!has_own_handler_run || (fstat(STDERR_FILENO, &errors) == 0 && errors.st_size == 0))
        nap();
}

/* The child signals its parent, which sits in a read until the report is there. */
static void idle_in_read(void)
{
    int ends[2];
    char byte = 0;
    require(pipe(ends) == 0);
    if (fork() == 0) {
        nap();
        kill(getppid(), SIGUSR2);
        await("heap.1.txt");
        _exit(write(ends[1], &byte, 1) != 1);
    }
    require(read(ends[0], &byte, 1) == 1);
    await_child();
}

static void become_daemon(void)
{
    char *folder = getcwd(NULL, 0), *report;
    if (fork() != 0) {
        await("done");
        _exit(0);
    }
    require(setsid() > 0);
    if (fork() != 0)
        _exit(0);
    alarm(60); /* the watchdog does not reach another session */
    require(asprintf(&report, "%s/heap.%d.txt", folder, getpid()) > 0 && chdir("/") == 0);
    for (int descriptor = 0; descriptor <= HIGHEST_DESCRIPTOR; descriptor++)
        close(descriptor);
    if (getenv("PROFALLOC_SIGNAL"))
        kill(getpid(), SIGUSR2);
    await(report);
    _exit(chdir(folder) != 0 || rename(report, "done") != 0);
}

static void await_file(void)
{
    await(arguments[2]);
}

/* The timer starts before main, so any number of reports may be older than the caller. The first
 * that is missing may be under way; this names the one that comes `distance` after it. */
static const char *later_report(int distance)
{
    static char name[sizeof "heap.-2147483648.txt"];
    int number = 0;
    do
        snprintf(name, sizeof name, "heap.%d.txt", ++number);
    while (access(name, F_OK) == 0);
    snprintf(name, sizeof name, "heap.%d.txt", number + distance);
    return name;
}

/* Each open must get the lowest free number, whatever reports are being written meanwhile. */
static void churn_descriptors(void)
{
    const char *last = later_report(4);
    int lowest = dup(STDOUT_FILENO);
    while (close(lowest) == 0 && access(last, F_OK) != 0)
        require(dup(STDOUT_FILENO) == lowest);
    printf("%s", last);
}

static void fork_during_reports(void)
{
    await("heap.txt");
    for (int child = 0; child < 10; child++) {
        if (fork() == 0)
            exit(0);
        await_child();
    }
}

static pthread_t main_thread;

static void *outlive_main(void *unused)
{
    require(pthread_join(main_thread, NULL) == 0);
    const char *report = later_report(1);
    await(report);
    printf("%s", report);
    return unused;
}

static void end_main_thread(void)
{
    pthread_t worker;
    main_thread = pthread_self();
    require(pthread_create(&worker, NULL, outlive_main, NULL) == 0);
    pthread_exit(NULL);
}

static bool file_contains(const char *path, const char *text)
{
    char *line = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    bool has_found = file && getdelim(&line, &capacity, '\0', file) > 0 && strstr(line, text);
    require(!file || fclose(file) == 0);
    free(line);
    return has_found;
}

__attribute__((noinline)) static void make_spike(void)
{
    void *volatile spike = malloc(SPIKE);
    free(spike);
}

static void spike_and_die(void)
{
    await("peak.txt");
    make_spike();
    while (!file_contains("peak.txt", "make_spike"))
        nap();
    require(raise(SIGKILL) == 0);
}

static void spike_in_child(void)
{
    if (fork() == 0)
        make_spike();
    else
        await_child();
}

static size_t count_matches(const char *pattern)
{
    glob_t found;
    require(glob(pattern, 0, NULL, &found) == 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void print_resources(void)
{
    struct sigaction action;
    sigaction(SIGUSR2, NULL, &action);
    printf("%zu threads, %zu descriptors, %s\n", count_matches("/proc/self/task/*"),
           count_matches("/proc/self/fd/*"), action.sa_handler == SIG_DFL ? "default" : "handled");
}

#define BEHAVIOUR(name) \
    {                   \
#name, name     \
    }

static const struct {
    const char *name;
    void (*run)(void);
} behaviours[] = {
    BEHAVIOUR(plain),
    BEHAVIOUR(change_folder),
    BEHAVIOUR(close_stderr),
    BEHAVIOUR(close_stderr_in_child),
    BEHAVIOUR(reuse_every_descriptor),
    BEHAVIOUR(fork_child),
    BEHAVIOUR(skip_exit_handlers),
    BEHAVIOUR(signal_self_twice),
    BEHAVIOUR(block_signals),
    BEHAVIOUR(reset_signals),
    BEHAVIOUR(handle_signal),
    BEHAVIOUR(idle_in_read),
    BEHAVIOUR(become_daemon),
    BEHAVIOUR(await_file),
    BEHAVIOUR(churn_descriptors),
    BEHAVIOUR(fork_during_reports),
    BEHAVIOUR(end_main_thread),
    BEHAVIOUR(spike_and_die),
    BEHAVIOUR(spike_in_child),
    BEHAVIOUR(print_resources),
};

int main(int count, char **words)
{
    arguments = words;
    hold_memory();
    for (size_t i = 0; count > 1 && i < sizeof behaviours / sizeof *behaviours; i++) {
        if (strcmp(words[1], behaviours[i].name) == 0) {
            behaviours[i].run();
            return 0;
        }
    }
    return EINVAL;
}
