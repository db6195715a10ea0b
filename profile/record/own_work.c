/* Pauses sampling and cancellation. */
#include "profile/record/sampler.h"

#include <errno.h>
#include <pthread.h>

/* Here, so that the command can read records without linking the sampler. */
THREAD_LOCAL unsigned pfa_pause_depth;

struct own_work pfa_report_begin(void)
{
    struct own_work guard = { .errno_before = errno };
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    pfa_pause_depth++;
    return guard;
}

void pfa_report_end(struct own_work guard)
{
    pfa_pause_depth--;
    pthread_setcancelstate(guard.cancel_state, NULL);
    errno = guard.errno_before;
}
