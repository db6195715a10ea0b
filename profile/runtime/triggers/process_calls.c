/* Wraps the calls that the watcher would break just by being another thread. */

#include "alloc/base/os.h"
#include "profile/runtime/interposition.h"
#include "profile/runtime/triggers/triggers.h"

#include <errno.h>
#include <grp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Weak, because programs written for older C libraries bring their own. */
#define WRAPPER EXPORTED __attribute__((weak))

#ifdef PFA_ARCHIVE
/* A static libc has no second name for a function that we define. So the archive wraps only what
 * is a bare system call, and has the watcher follow each change of capabilities instead. */
#define NEXT(name, ...) ((int)syscall(SYS_##name, __VA_ARGS__))

WRAPPER int capset(void *header, const void *sets);

int capset(void *header, const void *sets)
{
    int result = NEXT(capset, header, sets);
    if (result == 0 && pfa_watcher_has_other_capabilities() && pfa_watcher_pause())
        pfa_watcher_resume();
    return result;
}

void pfa_process_calls_start(void)
{
}
#else
/* glibc makes each of these in every thread, and aborts if the results differ. They do once the
 * program has changed its capabilities, which belong to one thread. */
#define FOR_EACH_ID_CHANGE(DO)                                                \
    DO(setuid, (uid_t id), (id))                                              \
    DO(setgid, (gid_t id), (id))                                              \
    DO(seteuid, (uid_t id), (id))                                             \
    DO(setegid, (gid_t id), (id))                                             \
    DO(setreuid, (uid_t real, uid_t used), (real, used))                      \
    DO(setregid, (gid_t real, gid_t used), (real, used))                      \
    DO(setresuid, (uid_t real, uid_t used, uid_t saved), (real, used, saved)) \
    DO(setresgid, (gid_t real, gid_t used, gid_t saved), (real, used, saved)) \
    DO(setgroups, (size_t count, const gid_t *groups), (count, groups))       \
    DO(initgroups, (const char *user, gid_t group), (user, group))

#define FOR_EACH_CALL(DO) FOR_EACH_ID_CHANGE(DO) DO(unshare, , ) DO(setns, , )
#define DECLARE_NEXT(name, parameters, arguments) static __typeof__(name) *next_##name;
#define FIND_NEXT(name, parameters, arguments) next_##name = pfa_wrapped_function(#name);

FOR_EACH_CALL(DECLARE_NEXT)

void pfa_process_calls_start(void){ FOR_EACH_CALL(FIND_NEXT) }

/* Another library's constructor may have run before ours. */
#define CALL_NEXT(name, arguments)                                  \
    ({                                                              \
        if (!next_##name)                                           \
            pfa_process_calls_start();                              \
        next_##name ? next_##name arguments : (errno = ENOSYS, -1); \
    })
#define NEXT(name, ...) CALL_NEXT(name, (__VA_ARGS__))

#define WRAP_ID_CHANGE(name, parameters, arguments)                                   \
    WRAPPER int name parameters                                                       \
    {                                                                                 \
        bool is_paused = pfa_watcher_has_other_capabilities() && pfa_watcher_pause(); \
        if (!is_paused)                                                               \
            return CALL_NEXT(name, arguments);                                        \
        int cancel_state;                                                             \
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);                \
        int result = CALL_NEXT(name, arguments);                                      \
        pfa_watcher_resume();                                                         \
        pthread_setcancelstate(cancel_state, NULL);                                   \
        return result;                                                                \
    }

FOR_EACH_ID_CHANGE(WRAP_ID_CHANGE)
#endif

/* How the kernel refuses a user, mount or time namespace to a process with several threads. */
static bool may_need_one_thread(int result)
{
    return result != 0 && (errno == EINVAL || errno == EUSERS);
}

/* The kernel lets one thread have mounts and a root of its own. The main thread's are the
 * process's. After CLONE_NEWPID no thread could take the watcher's place. */
static bool leaves_watcher_behind(int flags)
{
    return flags & (CLONE_NEWNS | CLONE_FS) && !(flags & CLONE_NEWPID) &&
           pfa_os_thread_id() == getpid();
}

WRAPPER int unshare(int flags)
{
    int result = NEXT(unshare, flags);
    if (may_need_one_thread(result) && pfa_watcher_pause()) {
        result = NEXT(unshare, flags);
        pfa_watcher_resume();
    } else if (result == 0 && leaves_watcher_behind(flags) && pfa_watcher_pause()) {
        pfa_watcher_resume();
    }
    return result;
}

WRAPPER int setns(int descriptor, int kind)
{
    int result = NEXT(setns, descriptor, kind);
    if (may_need_one_thread(result) && pfa_watcher_pause()) {
        result = NEXT(setns, descriptor, kind);
        pfa_watcher_resume();
    }
    return result;
}
