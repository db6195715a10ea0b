/* Wraps the two functions that name a thread. */
#include "profile/runtime/interposition.h"

#include "profile/record/sampler.h"
#include "profile/record/threads.h"
#include "profile/support/writer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NULL before the start too; the wrappers then do the work themselves. */
static int (*next_prctl)(int, ...);
static int (*next_setname)(pthread_t, const char *);

/* Weak, so that a program that is linked with the archive may define its own. */
EXPORTED __attribute__((weak)) int prctl(int option, ...)
{
    unsigned long words[4];
    va_list arguments;
    va_start(arguments, option);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(arguments, unsigned long);
    va_end(arguments);
    int outcome = next_prctl
                      ? next_prctl(option, words[0], words[1], words[2], words[3])
                      : (int)syscall(SYS_prctl, option, words[0], words[1], words[2], words[3]);
    if (outcome == 0 && option == PR_SET_NAME)
        pfa_thread_rename_self((const char *)words[0]);
    return outcome;
}

static int name_other_thread(pthread_t thread, const char *name)
{
    /* The kernel's number for a thread's clock is the complement of its id, above three flags. */
    clockid_t clock;
    int error = pthread_getcpuclockid(thread, &clock);
    if (error != 0)
        return error;
    char path[64] = "";
    struct writer out = { .buffer = path, .capacity = sizeof path };
    write_text(&out, "/proc/self/task/");
    pfa_write_unsigned(&out, (uint64_t)(~clock >> 3));
    write_text(&out, "/comm");
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    error = write(descriptor, name, strlen(name)) < 0 ? errno : 0;
    close(descriptor);
    return error;
}

static int set_name_without_libc(pthread_t thread, const char *name)
{
    if (strlen(name) >= THREAD_NAME_SIZE)
        return ERANGE;
    if (pthread_equal(thread, pthread_self()))
        return syscall(SYS_prctl, PR_SET_NAME, name) == 0 ? 0 : errno;
    struct own_work guard = pfa_report_begin(); /* It is no cancellation point. */
    int error = name_other_thread(thread, name);
    pfa_report_end(guard);
    return error;
}

EXPORTED __attribute__((weak)) int pthread_setname_np(pthread_t thread, const char *name)
{
    int error = next_setname ? next_setname(thread, name) : set_name_without_libc(thread, name);
    if (error == 0 && pthread_equal(thread, pthread_self()))
        pfa_thread_rename_self(name);
    else if (error == 0)
        pfa_thread_rename(thread, name);
    return error;
}

void pfa_thread_names_start(bool is_static)
{
    char name[THREAD_NAME_SIZE] = "";
    syscall(SYS_prctl, PR_GET_NAME, name);
    pfa_thread_rename_self(name);
    if (is_static)
        return;
    next_prctl = (__typeof__(next_prctl))dlsym(RTLD_NEXT, "prctl");
    next_setname = (__typeof__(next_setname))dlsym(RTLD_NEXT, "pthread_setname_np");
    if (!next_prctl || !next_setname)
        dlerror(); /* The program's next call must not find our failure. */
}
