/* A master with two workers. On USR1 the first exits, and stays half way: it is the first process
 * of a PID namespace, so it waits until the second has been reaped, which the master never does.
 * It prints a line when it is ready, and one when the worker has got that far. */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t order;

static pid_t start_worker(void)
{
    int ready[2], signal;
    pid_t worker = pipe(ready) == 0 ? fork() : -1;
    if (worker == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        close(ready[1]);
        _exit(sigwait(&order, &signal));
    }
    close(ready[1]);
    return read(ready[0], &signal, 1) == 0 ? worker : -1;
}

int main(void)
{
    int signal;
    siginfo_t ending;
    sigemptyset(&order);
    sigaddset(&order, SIGUSR1);
    sigprocmask(SIG_BLOCK, &order, NULL);
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0)
        return 1;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pid_t first = start_worker(), second = start_worker();
    if (first < 0 || second < 0)
        return 1;
    dprintf(STDOUT_FILENO, "ready\n");
    sigwait(&order, &signal);
    kill(first, SIGUSR1);
    waitid(P_PID, (id_t)second, &ending, WEXITED | WNOWAIT);
    dprintf(STDOUT_FILENO, "ending\n");
    pause();
}
