/* exec makes any child signal its parent, so the program is the child of a supervisor that never
 * execs. The supervisor has no exit signal, which hides it from wait.
 *
 * Both start as vfork children do: in the host's memory, as the calling thread, which sleeps
 * meanwhile. They make raw system calls, since the host may interpose libc's wrappers. */
#include "profile/inspect/symbols/tools/subprocess.h"

#include "alloc/base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STACK_SIZE (64 * KIB)
#define LARGEST_OUTPUT (1024 * MIB)
#define KERNEL_SIGSET_SIZE (NSIG / 8)
#define CHECK_NANOSECONDS (NANOSECONDS_PER_SECOND / 10)

enum {
    FILE_DESCRIPTOR = 3,
    COMPANION_DESCRIPTOR = 4,
    NOBODY = 65534,
    MOST_DESCRIPTORS_CLOSED_SINGLY = 65536
};

bool pfa_tools_lose_privileges;

/* Sanitizers intercept the name clone, and would take it for a fork. */
int __clone(int (*function)(void *), void *stack_top, int flags, void *argument, ...);

struct launch {
    const struct subprocess *process;
    char *stacks; /* the program's until it execs, then the supervisor's */
};

static void set_signal_mask(uint64_t mask)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, KERNEL_SIGSET_SIZE);
}

static void drop_signal_handlers(void)
{
    /* All zeros is SIG_DFL in the kernel's struct, which is smaller than libc's. */
    static const struct sigaction default_action;
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, &default_action, NULL, KERNEL_SIGSET_SIZE);
}

static void lower_limit(int resource, rlim_t value)
{
    struct rlimit limit = { value, value };
    syscall(SYS_prlimit64, 0, resource, NULL, &limit);
    limit.rlim_cur = LESSER(limit.rlim_cur, value);
    syscall(SYS_prlimit64, 0, resource, &limit, NULL);
}

static void move_descriptor(long from, int to)
{
    if (from == to)
        syscall(SYS_fcntl, to, F_SETFD, 0);
    else if (syscall(SYS_dup3, from, to, 0) < 0)
        syscall(SYS_close, to);
}

/* Otherwise a socket that the host closes would stay open for as long as the program runs. */
static void keep_own_descriptors(const struct subprocess *process)
{
    move_descriptor(process->file, FILE_DESCRIPTOR);
    move_descriptor(process->companion != 0 ? process->companion : -1, COMPANION_DESCRIPTOR);
    move_descriptor(process->input, STDIN_FILENO);
    move_descriptor(process->output, STDOUT_FILENO);
    if (close_range(FIRST_UNUSED_DESCRIPTOR, ~0U, 0) != 0) {
        for (int number = FIRST_UNUSED_DESCRIPTOR; number < MOST_DESCRIPTORS_CLOSED_SINGLY;
             number++)
            syscall(SYS_close, number);
    }
    syscall(SYS_close, STDERR_FILENO);
    syscall(SYS_openat, AT_FDCWD, "/dev/null", O_WRONLY);
}

/* Makes a child of root the user nobody, and takes every capability from any. False if some stay.
 */
static bool drop_privileges(void)
{
    /* A user namespace may have no nobody, and a unit may have taken CAP_SETUID. Root then stays
     * root, but without new privileges exec gives it no capability back. */
    if (syscall(SYS_geteuid) == 0) {
        syscall(SYS_setgroups, 0, NULL);
        syscall(SYS_setresgid, NOBODY, NOBODY, NOBODY);
        syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY);
    }
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
    return syscall(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
           syscall(SYS_capset, &header, none) == 0;
}

static int start_program(void *context)
{
    const struct subprocess *process = context;
    /* The program may be in a folder that only root can enter. */
    long program = pfa_tools_lose_privileges
                       ? syscall(SYS_openat, AT_FDCWD, process->arguments[0], O_PATH | O_CLOEXEC)
                       : -1;
    if (pfa_tools_lose_privileges && !drop_privileges())
        return PROCESS_FAILED;
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL); /* a change of user clears it */
    /* A group of its own, so that what a wrapper script starts can be killed with it. */
    syscall(SYS_setpgid, 0, 0);
    lower_limit(RLIMIT_FSIZE,
                process->largest_output != 0 ? process->largest_output : LARGEST_OUTPUT);
    lower_limit(RLIMIT_CORE, 0);
    set_signal_mask(0);
    syscall(SYS_execve, process->arguments[0], process->arguments, process->environment);
    /* A script's interpreter opens it again. */
    if (program >= 0 && syscall(SYS_fcntl, program, F_SETFD, 0) == 0)
        syscall(SYS_execveat, program, "", process->arguments, process->environment, AT_EMPTY_PATH);
    return PROCESS_FAILED;
}

/* A figure that rises whenever the program writes or computes. */
static uint64_t progress_of(int child)
{
    clockid_t clock;
    struct timespec used = { 0 };
    if (clock_getcpuclockid(child, &clock) == 0)
        syscall(SYS_clock_gettime, clock, &used);
    return (uint64_t)used.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)used.tv_nsec +
           (uint64_t)syscall(SYS_lseek, STDOUT_FILENO, 0L, SEEK_CUR);
}

static enum process_end await_program(const struct subprocess *process, int child)
{
    const uint64_t child_signal = (uint64_t)1 << (SIGCHLD - 1);
    const struct timespec pause = { .tv_nsec = CHECK_NANOSECONDS };
    uint64_t progress = 0, idle = 0;
    /* Counting pauses leaves out the time for which the process was frozen. */
    for (uint64_t total = 0; total < process->total_nanoseconds && idle < process->idle_nanoseconds;
         total += CHECK_NANOSECONDS) {
        syscall(SYS_rt_sigtimedwait, &child_signal, NULL, &pause, KERNEL_SIGSET_SIZE);
        int status = -1;
        if (syscall(SYS_wait4, child, &status, WNOHANG, NULL) != 0)
            return status == 0 ? PROCESS_SUCCEEDED : PROCESS_FAILED;
        uint64_t latest = progress_of(child);
        idle = latest == progress ? idle + CHECK_NANOSECONDS : 0;
        progress = latest;
    }
    syscall(SYS_kill, -child, SIGKILL);
    syscall(SYS_kill, child, SIGKILL);
    syscall(SYS_wait4, child, NULL, 0, NULL);
    return PROCESS_TIMED_OUT;
}

static int supervise(void *context)
{
    const struct launch *launch = context;
    set_signal_mask(UINT64_MAX);
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    drop_signal_handlers();
    keep_own_descriptors(launch->process);
    int child = __clone(start_program, launch->stacks + STACK_SIZE,
                        CLONE_VM | CLONE_VFORK | SIGCHLD, (void *)launch->process);
    return child < 0 ? PROCESS_FAILED : (int)await_program(launch->process, child);
}

/* No handler of the host's may run in the supervisor. Other signals stay open, so that Ctrl-C
 * still ends the host at once. */
static void block_handled_signals(sigset_t *mask_before)
{
    sigset_t handled;
    sigemptyset(&handled);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL)
            sigaddset(&handled, number);
    }
    pthread_sigmask(SIG_BLOCK, &handled, mask_before);
}

enum process_end pfa_run_process(const struct subprocess *process)
{
    struct launch launch = { process, pfa_os_map(2 * STACK_SIZE, 0) };
    if (!launch.stacks)
        return PROCESS_FAILED;
    sigset_t mask_before;
    block_handled_signals(&mask_before);
    int status = -1;
    int supervisor =
        __clone(supervise, launch.stacks + 2 * STACK_SIZE, CLONE_VM | CLONE_VFORK, &launch);
    if (supervisor > 0)
        (void)TEMP_FAILURE_RETRY(syscall(SYS_wait4, supervisor, &status, __WALL, NULL));
    pthread_sigmask(SIG_SETMASK, &mask_before, NULL);
    pfa_os_unmap(launch.stacks, 2 * STACK_SIZE);
    return WIFEXITED(status) ? (enum process_end)WEXITSTATUS(status) : PROCESS_FAILED;
}
