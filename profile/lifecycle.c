/* The start of the process, forks, and the ends of threads. */
#include "alloc/heap/registry.h"
#include "profile/options.h"
#include "profile/peak.h"
#include "profile/record/hook.h"
#include "profile/record/sampler.h"
#include "profile/record/tags.h"
#include "profile/record/threads.h"
#include "profile/record/timeline.h"
#include "profile/snapshot.h"
#include "profile/triggers/triggers.h"
#include "profile/unwind/capture.h"

#include <errno.h>
#include <pthread.h>

/* glibc's lock on the list of streams. fork takes it after the handlers have run, and its holder
 * may be waiting for a thread that is in malloc, so it must come before the allocator's locks. */
void lock_streams(void) __asm__("_IO_list_lock");
void unlock_streams(void) __asm__("_IO_list_unlock");
void reset_streams_lock(void) __asm__("_IO_list_resetlock");

/* The profiler's locks in their order. The unwinder's follow, and then the allocator's. */
static struct lock *const locks[] = {
    &pfa_accounts_lock,    &pfa_threads_lock,      &pfa_hook_lock,
    &pfa_tags_lock,        &pfa_timeline_lock,     &pfa_credit_lock,
    &pfa_thread_pool.lock, &pfa_account_pool.lock, &pfa_account_index_pool.lock,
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

void pfa_profiler_thread_ends(void)
{
    pfa_thread_end();
}

struct report_guard pfa_report_begin(void)
{
    struct report_guard guard = { .errno_before = errno };
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    pfa_pause_depth++;
    return guard;
}

void pfa_report_end(struct report_guard guard)
{
    pfa_pause_depth--;
    pthread_setcancelstate(guard.cancel_state, NULL);
    errno = guard.errno_before;
}

static void start(int argument_count, char **arguments, char **environment)
{
    (void)argument_count, (void)arguments;
    struct report_guard guard = pfa_report_begin();
    pfa_time_origin();
    pfa_peak_enter_process();
    pfa_options_load(environment);
    pfa_allows_huge_pages = pfa_options.uses_huge_pages;
    pfa_registry_start();
    pfa_capture_start();
    pfa_thread_create_start();
    current_thread();
    pfa_sampler_start();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    pfa_triggers_start(environment);
    pfa_report_end(guard);
}

/* Before every other constructor, by -z initfirst in the shared library. The first fork handlers
 * to be registered are the last to prepare, so no other waits for a thread that is in malloc. */
#ifdef PFA_ARCHIVE
#define START_SECTION ".preinit_array"
#else
#define START_SECTION ".init_array"
#endif
__attribute__((used, section(START_SECTION))) static __typeof__(start) *const start_entry = start;
