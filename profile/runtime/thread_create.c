/* Wraps pthread_create, to learn each thread's parent and the stack that created it. */
#include "profile/record/sampler.h"
#include "profile/record/threads.h"
#include "profile/record/unwind/capture.h"
#include "profile/runtime/interposition.h"
#include "profile/support/options.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

typedef int create_function(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

#ifdef PFA_ARCHIVE
/* A fully static program has no next definition to look up, but it has glibc's inner name. A weak
 * reference pulls nothing from libc.a; thrd_create's member does. */
extern create_function inner_create __asm__("__pthread_create") __attribute__((weak));
__attribute__((used)) static __typeof__(thrd_create) *const pulls_in_inner_create = thrd_create;
#else
static create_function *const inner_create = NULL;
#endif

static create_function *real_create;

/* Not left to the first call, where dlsym would clear the program's pending dlerror. */
void pfa_thread_create_start(void)
{
    real_create =
        inner_create ? inner_create : (create_function *)pfa_wrapped_function("pthread_create");
}

static void *run_thread(void *context)
{
    struct thread_record *record = context;
    pfa_sampler_seed_thread(record->identity.number);
    pfa_thread_begin(record);
    return record->routine(record->argument); /* A tail call, so stacks do not show this frame. */
}

EXPORTED int pthread_create(pthread_t *restrict thread, const pthread_attr_t *restrict attributes,
                            void *(*routine)(void *), void *restrict argument)
{
    /* The library's own threads start while paused, and stay out of the profile. */
    bool is_recorded = pfa_pause_depth++ == 0;
    if (!real_create)
        pfa_thread_create_start();
    create_function *create = real_create;
    struct thread_record *record = NULL;
    if (create && is_recorded)
        record = pfa_thread_announce(
            pfa_capture_stack(__builtin_return_address(0), pfa_options.stack_depth));
    pfa_pause_depth--;
    if (!record)
        return create ? create(thread, attributes, routine, argument) : EAGAIN;

    record->routine = routine;
    record->argument = argument;
    int error = create(thread, attributes, run_thread, record);
    if (error != 0)
        pfa_thread_withdraw(record);
    return error;
}
