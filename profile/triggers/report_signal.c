/* The signal reaches the watcher directly if the program blocks it, and otherwise by way of a
 * handler. Blocking it for the program would spare it EINTR, but its children would inherit that,
 * and raise would do nothing. */
#include "profile/triggers/report_signal.h"

#include "alloc/os.h"
#include "profile/options.h"
#include "profile/options/complain.h"
#include "profile/triggers/standard_error.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* After fork it is a thread of another process, until the child's watcher runs. */
static atomic_int watcher_id;
/* The process that was signalled while it had no watcher, or 0. */
static atomic_int signalled_early;
static bool has_complained; /* the watcher's */

static void pass_to_watcher(int signal)
{
    int errno_before = errno;
    if (tgkill(getpid(), watcher_id, signal) != 0)
        signalled_early = getpid();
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

bool pfa_report_signal_wait(uint64_t nanoseconds)
{
    watcher_id = pfa_os_thread_id();
    if (atomic_exchange(&signalled_early, 0) == getpid())
        return true;
    sigset_t wanted;
    sigemptyset(&wanted);
    if (is_ours())
        sigaddset(&wanted, pfa_options.signal);
    if (sigtimedwait(&wanted, NULL, &(struct timespec){ .tv_nsec = (long)nanoseconds }) < 0)
        return false;
    if (is_ours())
        return true;
    /* The program installed a handler during the wait, so this one was meant for it. */
    kill(getpid(), pfa_options.signal);
    return false;
}
