/* A service with a known heap. It prints a line when it is ready, and one after each signal:
 * USR1 starts a worker, whose id is the line; USR2 ends the workers; HUP leaks. With an argument it
 * also holds that many MiB, in many sites. It knows nothing of the library. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TABLE = 3000000, SESSION = 500000, LEAK = 70000, MOST_WORKERS = 8 };
enum { SMALL = 256, BRANCHINGS = 12 };

#define SITE __attribute__((noinline)) static void

static void *volatile held;
static volatile int turns;

SITE load_table(void)
{
    held = malloc(TABLE);
}

SITE open_session(void)
{
    held = malloc(SESSION);
}

SITE leak_reply(void)
{
    held = malloc(LEAK);
}

/* Each of the 2^depth ways down is a stack of its own. */
SITE fill(int depth, size_t bytes)
{
    for (size_t taken = 0; depth == 0 && taken < bytes; taken += SMALL)
        *(char *)(held = malloc(SMALL)) = 1;
    if (depth != 0) {
        fill(depth - 1, bytes / 2);
        fill(depth - 1, bytes / 2);
    }
    turns++;
}

/* Where Yama is on, only an ancestor could otherwise read the process. */
static void announce(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    char line[32];
    if (write(STDOUT_FILENO, line, (size_t)snprintf(line, sizeof line, "%d\n", getpid())) < 0)
        _exit(1);
}

static pid_t start_worker(void)
{
    pid_t worker = fork();
    if (worker == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        open_session();
        announce();
        for (;;)
            pause();
    }
    return worker;
}

int main(int count, char **words)
{
    pid_t workers[MOST_WORKERS];
    size_t worker_count = 0;
    sigset_t orders;
    sigemptyset(&orders);
    sigaddset(&orders, SIGUSR1);
    sigaddset(&orders, SIGUSR2);
    sigaddset(&orders, SIGHUP);
    sigprocmask(SIG_BLOCK, &orders, NULL);
    load_table();
    if (count > 1)
        fill(BRANCHINGS, strtoul(words[1], NULL, 10) << 20);
    announce();
    for (int order; sigwait(&orders, &order) == 0;) {
        if (order == SIGUSR1 && worker_count < MOST_WORKERS) {
            workers[worker_count++] = start_worker();
            continue;
        }
        if (order == SIGHUP)
            leak_reply();
        while (order == SIGUSR2 && worker_count != 0 && kill(workers[--worker_count], SIGKILL) == 0)
            wait(NULL);
        announce();
    }
    return 1;
}
