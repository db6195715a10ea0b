/* Holds every lock across fork. These handlers are registered first and so prepare last: no other
 * handler then waits for a thread that is stuck in malloc. */
#include "profile/runtime/interposition.h"

#include "alloc/heap/registry.h"
#include "profile/record/fault_record.h"
#include "profile/record/history.h"
#include "profile/record/peak.h"
#include "profile/record/root.h"
#include "profile/record/sampler.h"
#include "profile/record/threads.h"

#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef void fork_handler(void);
typedef int register_function(fork_handler *prepare, fork_handler *parent, fork_handler *child,
                              void *module);

/* What each module's own copy of pthread_atfork calls. */
EXPORTED register_function register_atfork __asm__("__register_atfork");

/* glibc's lock on the list of streams. fork takes it after the handlers have run, and its holder
 * may be waiting for a thread that is in malloc, so it must come before the allocator's locks. */
void lock_streams(void) __asm__("_IO_list_lock");
void unlock_streams(void) __asm__("_IO_list_unlock");
void reset_streams_lock(void) __asm__("_IO_list_resetlock");

/* glibc allocates in pthread_atfork and in popen, each time under a lock that fork takes after our
 * handlers have run. So both are wrapped, and a fork waits until no thread is in either. */
static struct lock allocating_calls_lock;

/* From glibc 2.32 on. */
extern char is_single_threaded __asm__("__libc_single_threaded") EXPORTED __attribute__((weak));

static THREAD_LOCAL bool is_locked_for_fork;

/* A signal handler may fork, and the code that it interrupted cannot release its locks. */
static void before_fork(void)
{
    if (pfa_locks_held != 0 || (&is_single_threaded && is_single_threaded))
        return;
    /* A mark can take long, and every fopen would wait with us. */
    pfa_reading_outwait();
    lock_acquire(&allocating_calls_lock);
    lock_streams();
    pfa_lock_everything();
    is_locked_for_fork = true;
}

static void unlock_after_fork(void (*free_streams)(void))
{
    if (!is_locked_for_fork)
        return;
    is_locked_for_fork = false;
    pfa_unlock_everything();
    free_streams();
    lock_release(&allocating_calls_lock);
}

static void after_fork_in_parent(void)
{
    pfa_sampler_after_fork(false);
    unlock_after_fork(unlock_streams);
}

static void after_fork_in_child(void)
{
    pfa_forget_borrower();
    unlock_after_fork(reset_streams_lock);
    pfa_os_after_fork_in_child();
    pfa_root_after_fork_in_child();
    pfa_faults_after_fork_in_child();
    pfa_sampler_after_fork(true);
    pfa_peak_enter_process();
    /* Under its parent's id this thread would be taken for gone, and its heap given away. */
    if (pfa_heap)
        pfa_heap->thread_id = pfa_os_thread_id();
    if (pfa_thread)
        pfa_thread->system_id = pfa_os_thread_id();
    /* An interrupted holder may be halfway through changing the lists of threads. */
    if (pfa_locks_held != 0)
        return;
    pfa_registry_after_fork_in_child();
    pfa_threads_after_fork_in_child();
}

/* An older fork holds glibc's lock throughout, so it would be the one to wait for ever. */
static bool must_exclude_fork(void)
{
    return strverscmp(gnu_get_libc_version(), "2.36") >= 0;
}

/* libc's second name for popen, in libc.so and in libc.a. */
#ifdef PFA_ARCHIVE
FILE *inner_popen(const char *command, const char *mode) __asm__("_IO_popen");
#endif
static __typeof__(popen) *real_popen;

EXPORTED __attribute__((weak)) FILE *popen(const char *command, const char *mode)
{
    pfa_fork_start();
    if (!must_exclude_fork())
        return real_popen(command, mode);
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    lock_acquire(&allocating_calls_lock);
    FILE *stream = real_popen(command, mode);
    lock_release(&allocating_calls_lock);
    pthread_setcancelstate(cancel_state, NULL);
    return stream;
}

static register_function *real_register;

static int register_after_ours(fork_handler *prepare, fork_handler *parent, fork_handler *child,
                               void *module)
{
    pfa_fork_start();
    if (!must_exclude_fork()) {
        /* RHEL 8 has the newer fork under an older version. Borrowing suits both kinds. */
        pfa_begin_borrowing();
        int error = real_register(prepare, parent, child, module);
        pfa_end_borrowing();
        return error;
    }
    lock_acquire(&allocating_calls_lock);
    int error = real_register(prepare, parent, child, module);
    lock_release(&allocating_calls_lock);
    return error;
}

/* Code can run before even our constructor, so registration is wrapped to put ours first. */
#define NEXT_REGISTER ((register_function *)pfa_wrapped_function("__register_atfork"))

#ifdef PFA_ARCHIVE
/* In a fully static program ours yields to libc's, which comes with fork. Only the outer function
 * is wrapped then, and there is no other module to bypass it. */
__attribute__((weak, alias("register_after_ours"))) register_function register_atfork;
__attribute__((used)) static __typeof__(fork) *const pulls_in_libcs_register = fork;
#define REAL_REGISTER (register_atfork != register_after_ours ? register_atfork : NEXT_REGISTER)
#define REAL_POPEN inner_popen

int pthread_atfork(fork_handler *prepare, fork_handler *parent, fork_handler *child)
{
    return register_after_ours(prepare, parent, child, NULL);
}
#else
__attribute__((alias("register_after_ours"))) register_function register_atfork;
#define REAL_REGISTER NEXT_REGISTER
#define REAL_POPEN pfa_wrapped_function("popen")
#endif

void pfa_fork_start(void)
{
    if (real_register)
        return;
    real_popen = REAL_POPEN;
    real_register = REAL_REGISTER;
    real_register(before_fork, after_fork_in_parent, after_fork_in_child, NULL);
}
