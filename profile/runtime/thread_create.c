/* Wraps pthread_create and thrd_create, to learn each thread's parent and the stack that created
 * it. */
#include "profile/record/sampler.h"
#include "profile/record/threads.h"
#include "profile/record/unwind/stack_depot.h"
#include "profile/runtime/guard/fault_signal.h"
#include "profile/runtime/interposition.h"
#include "profile/support/options.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>
#include <time.h>

typedef int create_function(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

#ifdef PFA_ARCHIVE
/* A fully static program has no next definition to look up, but it has glibc's inner name. A weak
 * reference pulls nothing from libc.a; a member that creates threads does. */
extern create_function inner_create __asm__("__pthread_create") __attribute__((weak));
#if __GLIBC_PREREQ(2, 34)
__attribute__((used)) static __typeof__(timer_create) *const pulls_in_inner_create = timer_create;
#else
/* Before that, timer_create is in librt. Only thrd_create will do, so it cannot be wrapped. */
__attribute__((used)) static __typeof__(thrd_create) *const pulls_in_inner_create = thrd_create;
#define LEAVES_THRD_CREATE
#endif
#else
static create_function *const inner_create = NULL;
#endif

static create_function *real_create;

static void give_back(struct thread_start *start)
{
    start->argument = NULL;
    pfa_pool_give(&pfa_thread_start_pool, start);
}

/* Not left to the first call, where dlsym would clear the program's pending dlerror. */
void pfa_thread_create_start(void)
{
    real_create =
        inner_create ? inner_create : (create_function *)pfa_wrapped_function("pthread_create");
    pfa_thread_names_start(inner_create != NULL);
    pfa_mapping_calls_start(inner_create != NULL);
    pfa_signal_calls_start(inner_create != NULL);
}

static void *run_thread(void *context)
{
    struct thread_start start = *(struct thread_start *)context;
    give_back(context);
    pfa_fault_signal_unblock();
    pfa_sampler_seed_thread(start.record->ledger.number);
    pfa_thread_begin(start.record);
    return start.routine(start.argument); /* A tail call, so stacks do not show this frame. */
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument, const void *caller)
{
    /* The library's own threads start while paused, and stay out of the profile. */
    bool is_recorded = pfa_pause_depth++ == 0;
    if (!real_create)
        pfa_thread_create_start();
    create_function *create = real_create;
    struct thread_record *record = NULL;
    struct thread_start *start =
        create && is_recorded ? pfa_pool_take(&pfa_thread_start_pool) : NULL;
    if (start)
        record = pfa_thread_announce(pfa_capture_stack(caller, pfa_options.stack_depth));
    pfa_pause_depth--;
    if (start && !record)
        give_back(start);
    if (!record)
        return create ? create(thread, attributes, routine, argument) : EAGAIN;

    *start = (struct thread_start){ record, routine, argument };
    uint64_t number = record->ledger.number;
    int error = create(thread, attributes, run_thread, start);
    if (error == 0) {
        pfa_thread_was_created(record, number, thread);
    } else {
        give_back(start);
        pfa_thread_withdraw(record);
    }
    return error;
}

EXPORTED int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                            void *(*routine)(void *), void *restrict argument)
{
    return create_thread(thread, attributes, routine, argument, __builtin_return_address(0));
}

#ifndef LEAVES_THRD_CREATE
/* glibc's would not call our pthread_create. The routine's int comes back in the register that a
 * pointer would, and thrd_join keeps only that much of it. */
EXPORTED __attribute__((weak)) int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    int error = create_thread(thread, NULL, (void *(*)(void *))(void (*)(void))routine, argument,
                              __builtin_return_address(0));
    return error == 0 ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error;
}
#endif
