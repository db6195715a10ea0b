/* Holds every lock across fork. These handlers are registered first and so prepare last: no other
 * handler then waits for a thread that is stuck in malloc. */
#include "profile/runtime/fork.h"

#include "alloc/heap/registry.h"
#include "profile/record/hook.h"
#include "profile/record/peak.h"
#include "profile/record/sampler.h"
#include "profile/record/tags.h"
#include "profile/record/threads.h"
#include "profile/record/timeline.h"
#include "profile/record/unwind/capture.h"
#include "profile/runtime/interposition.h"

#include <gnu/libc-version.h>
#include <pthread.h>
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

/* glibc allocates while it adds a handler, under a lock that fork takes again after ours have run.
 * So a fork waits until no handler is being added. */
static struct lock registration_lock;

/* The profiler's locks in their order. The unwinder's follow, and then the allocator's. */
static struct lock *const locks[] = {
    &registration_lock,     &pfa_accounts_lock,           &pfa_threads_lock, &pfa_hook_lock,
    &pfa_tags_lock,         &pfa_timeline_lock,           &pfa_credit_lock,  &pfa_thread_pool.lock,
    &pfa_account_pool.lock, &pfa_account_index_pool.lock,
};

static void before_fork(void)
{
    lock_streams();
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        lock_acquire(locks[i]);
    pfa_capture_lock_all();
    pfa_allocator_before_fork();
}

static void after_fork(bool is_child)
{
    pfa_allocator_after_fork(is_child);
    pfa_capture_unlock_all();
    pfa_sampler_after_fork(is_child);
    if (is_child) {
        pfa_threads_after_fork_in_child();
        pfa_peak_enter_process();
    }
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        lock_release(locks[i]);
}

static void after_fork_in_parent(void)
{
    after_fork(false);
    unlock_streams();
}

static void after_fork_in_child(void)
{
    after_fork(true);
    reset_streams_lock();
}

static register_function *real_register;

static int register_after_ours(fork_handler *prepare, fork_handler *parent, fork_handler *child,
                               void *module)
{
    pfa_fork_start();
    /* An older fork holds glibc's lock throughout, so it would be the one to wait for ever. */
    if (strverscmp(gnu_get_libc_version(), "2.36") < 0)
        return real_register(prepare, parent, child, module);
    lock_acquire(&registration_lock);
    int error = real_register(prepare, parent, child, module);
    lock_release(&registration_lock);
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

int pthread_atfork(fork_handler *prepare, fork_handler *parent, fork_handler *child)
{
    return register_after_ours(prepare, parent, child, NULL);
}
#else
__attribute__((alias("register_after_ours"))) register_function register_atfork;
#define REAL_REGISTER NEXT_REGISTER
#endif

void pfa_fork_start(void)
{
    if (real_register)
        return;
    real_register = REAL_REGISTER;
    real_register(before_fork, after_fork_in_parent, after_fork_in_child, NULL);
}
