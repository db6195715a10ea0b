/* Another interposer of the signal functions, as the JVM's libjsig is. It names each call. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>

#define NEXT(name) (fputs(#name " ", stderr), (__typeof__(name) *)dlsym(RTLD_NEXT, #name))

int sigaction(int number, const struct sigaction *action, struct sigaction *old_action)
{
    return NEXT(sigaction)(number, action, old_action);
}

sighandler_t signal(int number, sighandler_t handler)
{
    return NEXT(signal)(number, handler);
}

sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return NEXT(__sysv_signal)(number, handler);
}

int sigprocmask(int how, const sigset_t *set, sigset_t *old_set)
{
    return NEXT(sigprocmask)(how, set, old_set);
}

int pthread_sigmask(int how, const sigset_t *set, sigset_t *old_set)
{
    return NEXT(pthread_sigmask)(how, set, old_set);
}
