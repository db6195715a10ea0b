/* Sets the mark. */
#include "profile/record/mark.h"

#include "alloc/heap/chunk_walker.h"
#include "profile/record/amount.h"
#include "profile/record/clock.h"
#include "profile/record/guard.h"
#include "profile/record/threads.h"
#include "profile/support/collections.h"

#include <errno.h>

uint64_t pfa_mark_time;
static struct arena baselines;

void pfa_baseline_merge(struct baseline **into, struct baseline *baseline)
{
    if (!*into) {
        *into = baseline;
    } else if (baseline) {
        amount_add(&(*into)->allocated, baseline->allocated);
        amount_add(&(*into)->live, baseline->live);
    }
}

struct marking {
    struct arena arena;
    struct list first_accounts;
};

static void note_ledger(const struct thread_identity *identity, const struct ledger *ledger,
                        void *context)
{
    struct marking *marking = context;
    (void)identity;
    pfa_list_append(&marking->arena, &marking->first_accounts, ledger->first);
}

static int add_live_samples(const struct slab_view *view, void *unused)
{
    (void)unused;
    for (size_t i = 0; (i = next_chunk(view, view->sampled, i)) < view->capacity; i++) {
        struct sample sample = pfa_view_header(view, i);
        if (sample.birth != 0 && sample.birth <= pfa_mark_time && sample.account->baseline)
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
static bool set_mark(struct marking *marking)
{
    pfa_threads_visit(note_ledger, marking);
    struct baseline *next = ARENA_NEW(&marking->arena, struct baseline, pfa_account_count);
    if (marking->arena.has_failed)
        return false;
    pfa_mark_time = outwait_clock_error();
    for (size_t i = 0; i < marking->first_accounts.count; i++) {
        for (struct account *account = marking->first_accounts.items[i]; account;
             account = account->next) {
            account->baseline = next++;
            account->baseline->allocated = amount_allocated(account);
        }
    }
    pfa_walk_slabs(WALK_SAMPLES, add_live_samples, NULL);
    outwait_clock_error();
    return true;
}

int profalloc_mark(void)
{
    struct report_guard guard = pfa_report_begin();
    struct marking marking = { 0 };
    lock_acquire(&pfa_accounts_lock);
    bool is_set = set_mark(&marking);
    pfa_arena_free(is_set ? &baselines : &marking.arena);
    if (is_set)
        baselines = marking.arena;
    lock_release(&pfa_accounts_lock);
    pfa_report_end(guard);
    if (!is_set)
        errno = ENOMEM;
    return is_set ? 0 : -1;
}
