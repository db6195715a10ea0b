/* The child's environment, and the loop that waits for it and passes signals on. */
#include "profile/command/run.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { SIGNAL_STATUS_BASE = 128 };

static void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, true) != 0)
        FAIL("cannot set ", name, ": ", strerror(errno));
}

/* Paths are anchored here, because a static launcher would leave each of its children to think
 * that it is the first process. */
static void set_environment(const struct request *request, const struct workspace *workspace)
{
    for (enum setting_id id = 0; id < PUBLIC_SETTING_COUNT; id++) {
        char anchored[VALUE_CAPACITY];
        const char *value = request->values[id];
        if (value && is_output_setting(id) &&
            pfa_patterns_anchor(value, getpid(), getenv("HOME"), anchored, sizeof anchored))
            value = anchored;
        if (value)
            set_variable(pfa_settings[id].variable, value);
    }
    set_variable(pfa_settings[SETTING_RUN_LOG].variable,
                 new_text("%d:%s", getpid(), workspace->log));
    const char *others = getenv("LD_PRELOAD");
    set_variable("LD_PRELOAD", others && *others ? new_text("%s:%s", workspace->library, others)
                                                 : workspace->library);
}

static bool is_stop_signal(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* The terminal signals the whole process group, but tells only a session's leader of a hangup. */
static bool has_reached_child(const siginfo_t *received, int child)
{
    int signal = received->si_signo;
    if (received->si_code != SI_KERNEL)
        return received->si_pid == child;
    if (signal == SIGHUP || signal == SIGCONT)
        return getsid(0) != getpid();
    return signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH || is_stop_signal(signal);
}

/* Lets a blocked signal have its default effect on this process. */
static void suffer(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    (void)raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

static int wait_and_pass_signals(int child, const sigset_t *all)
{
    int status;
    while (waitpid(child, &status, WNOHANG) != child) {
        siginfo_t received;
        int signal = sigwaitinfo(all, &received);
        if (signal < 0 || signal == SIGCHLD)
            continue;
        if (received.si_code == SI_QUEUE)
            sigqueue(child, signal, received.si_value);
        else if (!has_reached_child(&received, child))
            kill(child, signal);
        /* The shell is watching this process, not the child. */
        if (is_stop_signal(signal))
            suffer(signal);
    }
    return status;
}

bool run_child(const struct request *request, const struct workspace *workspace,
               struct ending *ending)
{
    sigset_t all, mask_before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask_before);
    /* While SIGCHLD is ignored, exit statuses are thrown away. */
    sighandler_t child_action_before = signal(SIGCHLD, SIG_DFL);

    struct {
        int start_error;
        struct promised_files promised;
    } *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int child = shared == MAP_FAILED ? -1 : fork();
    if (child < 0) {
        TELL("cannot start a process: ", strerror(errno));
        *ending = (struct ending){ .status = W_EXITCODE(EXIT_OWN_FAILURE, 0) };
        return false;
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on otherwise */
        set_environment(request, workspace);
        note_promised_files(&shared->promised);
        (void)signal(SIGCHLD, child_action_before);
        sigprocmask(SIG_SETMASK, &mask_before, NULL);
        execvp(request->command[0], request->command);
        shared->start_error = errno;
        _exit(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
    }
    *ending = (struct ending){ child, wait_and_pass_signals(child, &all), &shared->promised };
    if (shared->start_error != 0)
        TELL("cannot run ", request->command[0], ": ", strerror(shared->start_error));
    return shared->start_error == 0;
}

void end_as_child_did(const struct ending *ending)
{
    if (WIFEXITED(ending->status))
        exit(WEXITSTATUS(ending->status));
    int number = WTERMSIG(ending->status);
    prctl(PR_SET_DUMPABLE, 0); /* this process's core must not replace the child's */
    (void)signal(number, SIG_DFL);
    suffer(number);
    /* A container's first process is immune to its own signals. */
    exit(SIGNAL_STATUS_BASE + number);
}
