/* Pauses sampling and cancellation. */
#include "profile/record/guard.h"

#include "profile/record/sampler.h"

#include <errno.h>
#include <pthread.h>

/* Here, so that the command can read records without linking the sampler. */
THREAD_LOCAL unsigned pfa_pause_depth;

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
