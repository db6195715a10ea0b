/* Sets the mark. */
#include "profile/record/timeline.h"

#include "alloc/heap/chunk_walker.h"
#include "profile/record/amount.h"
#include "profile/record/history.h"
#include "profile/record/sampler.h"

#include <errno.h>

struct mark pfa_mark;

static int reserve_baseline(struct account *account, void *unused)
{
    (void)unused;
    return !pfa_account_reserve_baseline(account);
}

/* An account that has no baseline yet was opened during this call. */
static int start_baseline(struct account *account, void *unused)
{
    (void)unused;
    if (account->baseline)
        *account->baseline = (struct baseline){ .allocated = amount_allocated(account) };
    return 0;
}

static int add_live_samples(const struct slab_view *view, void *unused)
{
    (void)unused;
    for (size_t i = 0; (i = next_chunk(view, view->sampled, i)) < view->capacity; i++) {
        struct sample sample = pfa_view_header(view, i);
        if (sample.birth != 0 && sample.birth <= LOAD(pfa_mark.time) &&
            reading_sees(sample.account) && sample.account->baseline)
            amount_add(&sample.account->baseline->live, amount_of_sample(&sample));
    }
    return 0;
}

/* Keeps the samples before and after the call on their own sides of the mark. Returns the time. */
static uint64_t outwait_clock_error(void)
{
    uint64_t start = pfa_os_time(), now;
    while ((now = pfa_os_time()) <= start + SAMPLE_CLOCK_ERROR)
        continue;
    return now;
}

/* Gets all its memory first, so that a failure leaves the last mark whole. */
static bool set_mark(void)
{
    if (pfa_reading_visit(reserve_baseline, NULL) != 0)
        return false;
    pfa_mark.sequence++;
    pfa_mark.time = outwait_clock_error();
    pfa_reading_visit(start_baseline, NULL);
    pfa_walk_slabs(WALK_SAMPLES, add_live_samples, NULL);
    outwait_clock_error();
    pfa_mark.sequence++;
    return true;
}

int profalloc_mark(void)
{
    struct own_work guard = pfa_report_begin();
    pfa_reading_begin();
    bool is_set = set_mark();
    pfa_reading_end();
    pfa_report_end(guard);
    if (!is_set)
        errno = ENOMEM;
    return is_set ? 0 : -1;
}
