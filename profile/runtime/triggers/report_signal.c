/* The signal reaches the watcher directly if the program blocks it, and otherwise by way of a
 * handler. Blocking it for the program would spare it EINTR, but its children would inherit that,
 * and raise would do nothing. */
#include "profile/runtime/triggers/triggers.h"

#include "alloc/base/kernel.h"
#include "alloc/base/os.h"
#include "profile/runtime/triggers/standard_error.h"
#include "profile/support/options.h"
#include "profile/support/writer.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* After fork or a pause it is no thread of this process, until the next watcher runs. */
static atomic_int watcher_id;
/* The process whose handler ran, or 0. It outlasts a watcher, unlike a signal sent to one. */
static atomic_int signalled_process;
static atomic_int is_wait_ended; /* a futex, for a watcher that does not wait for the signal */
static bool has_complained;      /* the watcher's */

void pfa_report_signal_wake(void)
{
    if (!atomic_exchange(&is_wait_ended, true))
        SYSTEM_CALL(futex, (long)&is_wait_ended, FUTEX_WAKE_PRIVATE, 1);
}

static void pass_to_watcher(int signal)
{
    int errno_before = errno;
    signalled_process = getpid();
    if (pfa_options.peak_output)
        pfa_report_signal_wake();
    else
        tgkill(getpid(), watcher_id, signal);
    errno = errno_before;
}

static bool is_unhandled(const struct sigaction *action)
{
    return action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN;
}

void pfa_report_signal_claim(void)
{
    struct sigaction ours = { .sa_handler = pass_to_watcher, .sa_flags = SA_RESTART | SA_ONSTACK };
    struct sigaction before;
    /* The program may have installed a handler since the watcher looked. */
    if (pfa_options.signal && sigaction(pfa_options.signal, &ours, &before) == 0 &&
        !is_unhandled(&before))
        sigaction(pfa_options.signal, &before, NULL);
}

static void complain_once(void)
{
    if (has_complained)
        return;
    has_complained = true;
    const char *name = sigabbrev_np(pfa_options.signal);
    COMPLAIN(pfa_stderr_find(), "the program handles ", name ? "SIG" : "the real-time signal",
             name ? name : "", " itself, so it writes no report: set PROFALLOC_SIGNAL to another");
}

/* Daemons often reset every signal, after which this one would kill them: then take it back. */
static bool is_ours(void)
{
    struct sigaction action;
    if (!pfa_options.signal || sigaction(pfa_options.signal, NULL, &action) != 0)
        return false;
    if (is_unhandled(&action)) {
        pfa_report_signal_claim();
    } else if (action.sa_handler != pass_to_watcher) {
        complain_once();
        return false;
    }
    return true;
}

/* True for a signal to the process. One to this thread only wakes it, and libc's sigtimedwait would
 * hide the difference. */
static bool await_signal(const struct timespec *limit)
{
    sigset_t wanted;
    siginfo_t received;
    sigemptyset(&wanted);
    sigaddset(&wanted, pfa_options.signal);
    return syscall(SYS_rt_sigtimedwait, &wanted, &received, limit, NSIG / CHAR_BIT) > 0 &&
           received.si_code != SI_TKILL;
}

bool pfa_report_signal_wait(uint64_t nanoseconds)
{
    struct timespec limit = { .tv_nsec = (long)nanoseconds };
    watcher_id = pfa_os_thread_id();
    if (atomic_exchange(&signalled_process, 0) == getpid())
        return true;
    /* malloc can end only a wait on a futex. A blocked signal is then looked for after each. */
    bool takes_signal = is_ours();
    if (!takes_signal || pfa_options.peak_output) {
        syscall(SYS_futex, &is_wait_ended, FUTEX_WAIT_PRIVATE, false, &limit);
        is_wait_ended = false;
        limit.tv_nsec = 0;
    }
    if (takes_signal && await_signal(&limit)) {
        if (is_ours())
            return true;
        /* The program installed a handler during the wait, so this one was meant for it. */
        kill(getpid(), pfa_options.signal);
    }
    return atomic_exchange(&signalled_process, 0) == getpid();
}

void pfa_report_signal_end_wait(int thread_id)
{
    pfa_report_signal_wake();
    if (pfa_options.signal)
        tgkill(getpid(), thread_id, pfa_options.signal);
}
