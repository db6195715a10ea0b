/* Wraps the functions that set handlers and masks. All may run in a signal handler. */
#include "profile/runtime/guard/fault_signal.h"

#include "alloc/base/kernel.h"
#include "alloc/base/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

/* As glibc does, these never block the two signals that it keeps for itself. */
static int own_pthread_sigmask(int how, const sigset_t *set, sigset_t *old_set)
{
    uint64_t mask = set ? set->__val[0] & ~((uint64_t)3 << (__SIGRTMIN - 1)) : 0;
    return (int)-SYSTEM_CALL(rt_sigprocmask, how, set ? (long)&mask : 0, (long)old_set,
                             sizeof mask);
}

static int own_sigprocmask(int how, const sigset_t *set, sigset_t *old_set)
{
    int error = own_pthread_sigmask(how, set, old_set);
    if (error != 0)
        errno = error;
    return error != 0 ? -1 : 0;
}

int inner_sigaction(int, const struct sigaction *, struct sigaction *) __asm__("__sigaction");

static sighandler_t set_handler(__typeof__(sigaction) *change, int number, sighandler_t handler,
                                unsigned flags)
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = (int)flags }, before;
    if (handler == SIG_ERR)
        errno = EINVAL;
    return handler == SIG_ERR || change(number, &action, &before) != 0 ? SIG_ERR
                                                                       : before.sa_handler;
}

static sighandler_t own_sysv_signal(int number, sighandler_t handler)
{
    return set_handler(inner_sigaction, number, handler, SA_RESETHAND | SA_NODEFER);
}

/* The first values serve a static program, and the calls that come before the start. */
static __typeof__(sigaction) *next_sigaction = inner_sigaction;
static __typeof__(signal) *next_signal = ssignal;
static __typeof__(signal) *next_sysv_signal = own_sysv_signal;
static __typeof__(pthread_sigmask) *next_pthread_sigmask = own_pthread_sigmask;
static __typeof__(sigprocmask) *next_sigprocmask = own_sigprocmask;

/* NULL until the signal is taken. */
static bool (*claim_fault)(const siginfo_t *info, void *context);

/* A change fills the next of these and then points to it, so no handler waits or sees half of one.
 */
static struct sigaction host_actions[16];
static _Atomic unsigned changes;
static const struct sigaction *_Atomic host_action;

static void *next_or(const char *name, void *own)
{
    void *next = dlsym(RTLD_NEXT, name);
    if (!next)
        dlerror(); /* The program's next call must not find our failure. */
    return next ? next : own;
}

void pfa_signal_calls_start(bool is_static)
{
    if (is_static)
        return;
    next_sigaction = next_or("sigaction", next_sigaction);
    next_signal = next_or("signal", next_signal);
    next_sysv_signal = next_or("__sysv_signal", next_sysv_signal);
    next_pthread_sigmask = next_or("pthread_sigmask", next_pthread_sigmask);
    next_sigprocmask = next_or("sigprocmask", next_sigprocmask);
}

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void on_signal(int number, siginfo_t *info, void *context);

/* Ours gets the host's mask and flags, so the kernel sets up just what the host's would have had.
 */
static int change_host_action(const struct sigaction *action, struct sigaction *old_action)
{
    /* A function that is not wrapped, such as sigset, has shown the host our handler. */
    if (action->sa_sigaction == on_signal)
        action = host_action;
    struct sigaction *copy = &host_actions[changes++ % COUNT_OF(host_actions)], ours = *action;
    *copy = *action;
    const struct sigaction *before = atomic_exchange(&host_action, copy);
    if (old_action)
        *old_action = *before;
    ours.sa_flags =
        has_handler(copy) ? ours.sa_flags & (SA_ONSTACK | SA_RESTART | SA_NODEFER) : SA_RESTART;
    ours.sa_flags |= SA_SIGINFO;
    if (!has_handler(copy))
        sigfillset(&ours.sa_mask);
    ours.sa_sigaction = on_signal;
    return next_sigaction(SIGSEGV, &ours, NULL);
}

/* A page fault comes again when the handler returns, so the core shows the program's own state. */
static void die_by_default(siginfo_t *info)
{
    next_sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    if (info->si_code != SEGV_MAPERR && info->si_code != SEGV_ACCERR)
        SYSTEM_CALL(rt_tgsigqueueinfo, SYSTEM_CALL(getpid, 0), SYSTEM_CALL(gettid, 0), SIGSEGV,
                    (long)info);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    bool was_sent = info->si_code <= 0;
    if (!was_sent && claim_fault(info, context))
        return;
    const struct sigaction *action = host_action;
    if (!has_handler(action)) {
        if (!was_sent || action->sa_handler == SIG_DFL)
            die_by_default(info);
        return;
    }
    if ((unsigned)action->sa_flags & SA_RESETHAND)
        change_host_action(&(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(number, info, context);
    else
        action->sa_handler(number);
}

void pfa_fault_signal_unblock(void)
{
    uint64_t mask = (uint64_t)1 << (SIGSEGV - 1);
    if (claim_fault)
        SYSTEM_CALL(rt_sigprocmask, SIG_UNBLOCK, (long)&mask, 0, sizeof mask);
}

bool pfa_fault_signal_take(bool (*claim)(const siginfo_t *info, void *context))
{
    struct sigaction before;
    claim_fault = claim;
    if (next_sigaction(SIGSEGV, NULL, &before) != 0 || change_host_action(&before, NULL) != 0)
        claim_fault = NULL;
    pfa_fault_signal_unblock();
    return claim_fault != NULL;
}

/* A child of vfork shares our memory but not our handlers, and often resets them all. */
static bool is_kept_here(int number)
{
    return claim_fault && number == SIGSEGV && SYSTEM_CALL(getpid, 0) == pfa_os_process_id();
}

/* These are weak, so that a program that is linked with the archive may define its own. */
EXPORTED __attribute__((weak)) int sigaction(int number, const struct sigaction *restrict action,
                                             struct sigaction *restrict old_action)
{
    if (is_kept_here(number)) {
        if (action)
            return change_host_action(action, old_action);
        if (old_action)
            *old_action = *host_action;
        return 0;
    }
    if (!claim_fault || !action)
        return next_sigaction(number, action, old_action);
    struct sigaction allowing = *action;
    sigdelset(&allowing.sa_mask, SIGSEGV);
    return next_sigaction(number, &allowing, old_action);
}

EXPORTED __attribute__((weak)) sighandler_t signal(int number, sighandler_t handler)
{
    return is_kept_here(number) ? set_handler(sigaction, number, handler, SA_RESTART)
                                : next_signal(number, handler);
}

/* What a program that is compiled as strict ISO C gets for signal. */
EXPORTED __attribute__((weak)) sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return is_kept_here(number) ? set_handler(sigaction, number, handler, SA_RESETHAND | SA_NODEFER)
                                : next_sysv_signal(number, handler);
}

static const sigset_t *allowing_faults(int how, const sigset_t *set, sigset_t *copy)
{
    if (!claim_fault || !set || how == SIG_UNBLOCK)
        return set;
    *copy = *set;
    sigdelset(copy, SIGSEGV);
    return copy;
}

EXPORTED __attribute__((weak)) int pthread_sigmask(int how, const sigset_t *restrict set,
                                                   sigset_t *restrict old_set)
{
    sigset_t copy;
    return next_pthread_sigmask(how, allowing_faults(how, set, &copy), old_set);
}

EXPORTED __attribute__((weak)) int sigprocmask(int how, const sigset_t *restrict set,
                                               sigset_t *restrict old_set)
{
    sigset_t copy;
    return next_sigprocmask(how, allowing_faults(how, set, &copy), old_set);
}
