/* Decides what to fold, and when. All under pfa_history_lock.
 *
 * Each account of a thread is in one of two queues, oldest first:
 *
 *     opened --> holding -- its last sample is freed --> empty -- its turn comes --> a summary
 *                   ^                                      |
 *                   +--------- it has samples again -------+
 *
 * A sample takes no lock, so an account in the empty queue may be in use again. That is found out
 * when its turn comes. So a site that allocates and frees in a loop takes the lock twice in all,
 * and not twice a round.
 *
 * Three things have a budget, and hold but for the few steps that are still to be taken:
 *
 *     empty_count * ACCOUNT_BYTES           <= accounts_share.bytes
 *     stacks that only history refers to    <= stacks_share.bytes
 *     ended threads * their record's size   <= ENDED_THREADS_SHARE
 *
 *     accounts_share.bytes + stacks_share.bytes + spare = 4 + 6 + 8 MiB
 *
 * An account costs 416 bytes, so its share has room for 10,082, or for 30,247 if it gets all of the
 * spare. One more starts a drain, down to seven eighths: 26,466. No thread does that at once.
 * Whichever opens or empties an account takes up to 32 steps, each of which folds one account or
 * summary. An account needs at most five in its life, so folding keeps ahead of any program. */
#include "profile/record/history.h"

#include "profile/record/summaries.h"

#include <sched.h>

/* Any account may come to need a baseline. */
#define ACCOUNT_BYTES (sizeof(struct account) + sizeof(struct baseline) + CHAIN_BYTES_PER_RECORD)

/* Empty accounts and their stacks each have a share, and the spare goes to whichever needs it
 * first. It is never handed back, because a few survivors can keep a pool's pages resident. */
#define ACCOUNTS_SHARE (4 * MIB)
#define STACKS_SHARE (6 * MIB)
#define SPARE (8 * MIB)
#define ENDED_THREADS_SHARE (256 * KIB)

_Static_assert(ACCOUNTS_SHARE + STACKS_SHARE + SPARE + ENDED_THREADS_SHARE +
                       MOST_SUMMARIES * ACCOUNT_BYTES <=
                   24 * MIB,
               "of 32 MiB, the shortcuts take 5, and 3 are for what waits its turn to be folded");

enum {
    /* A step takes about a microsecond. Each account needs at most one for each grain. */
    STEPS_AT_A_TIME = 32,
    /* In these first steps an account that was used since its last turn is passed over. */
    LENIENT_STEPS = 16,
    /* A full share is drained by one part in this many, which leaves quiet times between folds for
     * a reader that takes no lock. */
    DRAINED_PART = 8,
};

struct share {
    size_t bytes;
    bool is_draining;
};

static struct share accounts_share = { .bytes = ACCOUNTS_SHARE };
static struct share stacks_share = { .bytes = STACKS_SHARE };
static size_t spare = SPARE;

static struct account_queue holding = TAILQ_HEAD_INITIALIZER(holding);
static struct account_queue empty = TAILQ_HEAD_INITIALIZER(empty);
static size_t empty_count;

static struct lock reading_lock;
RANK_LOCK(reading_lock, RANK_ACCOUNTS);
static bool is_being_read;
_Atomic uint64_t pfa_first_unseen = UINT64_MAX;

/* Whether to fold more. Grows the share from the spare first. */
static bool is_over(struct share *share, size_t used)
{
    size_t claimed = used > share->bytes ? LESSER(used - share->bytes, spare) : 0;
    share->bytes += claimed;
    spare -= claimed;
    size_t limit = share->bytes - (share->is_draining ? share->bytes / DRAINED_PART : 0);
    return share->is_draining = used > limit;
}

static bool has_too_many_accounts(void)
{
    return is_over(&accounts_share, empty_count * ACCOUNT_BYTES);
}

static bool has_too_many_stacks(void)
{
    return is_over(&stacks_share, pfa_stack_history_bytes());
}

static void count_as_holding(struct account *account)
{
    STORE(account->counts_as_holding, true);
    TAILQ_INSERT_TAIL(&holding, account, queue);
}

static void count_as_empty(struct account *account)
{
    struct ledger *ledger = LOAD(account->ledger);
    TAILQ_REMOVE(&holding, account, queue);
    STORE(account->counts_as_holding, false);
    account->samples_at_last_turn = LOAD(account->allocated.samples);
    TAILQ_INSERT_TAIL(&empty, account, queue);
    LIST_INSERT_HEAD(&ledger->empty, account, in_ledger);
    empty_count++;
    pfa_stack_change_use(account_key(account).stack_id, USE_LIVE, USE_HISTORY);
    pfa_thread_gains_history(ledger);
}

/* Takes an account from the empty queue. If it is in use again, or there is no memory for its
 * summary, it goes back to the holding queue. */
static void fold(struct account *account, enum grain grain)
{
    struct ledger *ledger = LOAD(account->ledger);
    TAILQ_REMOVE(&empty, account, queue);
    LIST_REMOVE(account, in_ledger);
    empty_count--;
    if (pfa_ledger_detach(ledger, account)) {
        struct account *summary = pfa_summary_for(account, grain, !is_being_read);
        if (summary) {
            pfa_summary_absorb(summary, ledger, account);
            return;
        }
        account->ledger = ledger;
    }
    pfa_stack_change_use(account_key(account).stack_id, USE_HISTORY, USE_LIVE);
    count_as_holding(account);
}

/* For a holding account whose last sample has been freed. */
static void retire(struct account *account)
{
    count_as_empty(account);
    if (!reading_sees(account))
        fold(account, OVER_SIZES);
}

/* A free takes no fence, so it can miss that its account has just joined the holding queue, and
 * leave it there though it is empty. Each new account pays for a look at one old one. */
static void check_oldest_holding(void)
{
    struct account *account = TAILQ_FIRST(&holding);
    if (!account)
        return;
    if (pfa_account_is_empty(account) && LOAD(account->ledger)->key_in_use != LOAD(account->key)) {
        retire(account);
    } else {
        TAILQ_REMOVE(&holding, account, queue);
        TAILQ_INSERT_TAIL(&holding, account, queue);
    }
}

static bool fold_oldest_empty(bool is_lenient)
{
    struct account *account = TAILQ_FIRST(&empty);
    if (!account)
        return false;
    uint64_t samples = LOAD(account->allocated.samples);
    if (is_lenient && samples != account->samples_at_last_turn) {
        account->samples_at_last_turn = samples;
        TAILQ_REMOVE(&empty, account, queue);
        TAILQ_INSERT_TAIL(&empty, account, queue);
    } else {
        fold(account, OVER_SIZES);
    }
    return true;
}

static bool fold_oldest_ended_thread(void)
{
    struct thread_record *thread = pfa_thread_oldest_ended();
    if (!thread)
        return false;
    if (!LIST_EMPTY(&thread->ledger.empty))
        fold(LIST_FIRST(&thread->ledger.empty), OVER_THREADS);
    else
        pfa_thread_forget(thread);
    return true;
}

/* Returns whether there was anything to do. Summaries come first, as the other steps add to them.
 */
static bool take_step(unsigned step)
{
    if (pfa_summaries_fold_excess())
        return true;
    bool is_lenient = step < LENIENT_STEPS;
    bool has_stepped =
        pfa_ended_thread_count * sizeof(struct thread_record) > ENDED_THREADS_SHARE &&
        fold_oldest_ended_thread();
    if (has_too_many_stacks()) {
        has_stepped |= pfa_summaries_shed_stack() || fold_oldest_empty(is_lenient) ||
                       fold_oldest_ended_thread();
    }
    return (has_too_many_accounts() && fold_oldest_empty(is_lenient)) || has_stepped;
}

/* Returns whether there may be more to do. */
static bool take_steps(void)
{
    unsigned step = 0;
    while (!is_being_read && step < STEPS_AT_A_TIME && take_step(step))
        step++;
    return step == STEPS_AT_A_TIME;
}

void pfa_history_tidy(void)
{
    take_steps();
}

struct account *pfa_history_open(struct ledger *ledger, union account_key key)
{
    pfa_history_acquire();
    struct account *account = ledger_find(ledger, key);
    if (!account) {
        if (is_being_read && LOAD(pfa_first_unseen) == UINT64_MAX &&
            (has_too_many_accounts() || has_too_many_stacks()))
            STORE(pfa_first_unseen, pfa_last_generation + 1);
        account = pfa_ledger_open(ledger, key, USE_LIVE);
        check_oldest_holding();
        if (account)
            count_as_holding(account);
        take_steps();
    }
    lock_release(&pfa_history_lock);
    return account;
}

void pfa_history_note_free(struct account *account)
{
    if (!pfa_account_is_empty(account))
        return;
    pfa_history_acquire();
    if (LOAD(account->counts_as_holding) && pfa_account_is_empty(account)) {
        retire(account);
        take_steps();
    }
    lock_release(&pfa_history_lock);
}

void pfa_reading_begin(void)
{
    lock_acquire(&reading_lock);
    pfa_history_acquire();
    is_being_read = true;
    lock_release(&pfa_history_lock);
}

/* Makes up for the folds that it held back, or one reading after another would hold them all. */
void pfa_reading_end(void)
{
    pfa_history_acquire();
    is_being_read = false;
    STORE(pfa_first_unseen, UINT64_MAX);
    /* Counted, because for want of memory the steps may lead nowhere. */
    for (size_t left = empty_count + pfa_ended_thread_count; left != 0 && take_steps(); left--) {
        lock_release(&pfa_history_lock);
        /* The lock is not fair, and a thread that was woken for it needs time to get there. */
        sched_yield();
        pfa_history_acquire();
    }
    lock_release(&pfa_history_lock);
    lock_release(&reading_lock);
}

void pfa_reading_outwait(void)
{
    lock_acquire(&reading_lock);
    lock_release(&reading_lock);
}

struct visitor {
    int (*visit)(struct account *account, void *context);
    void *context;
};

static int visit_if_seen(void *record, void *context)
{
    const struct visitor *visitor = context;
    return reading_sees(record) ? visitor->visit(record, visitor->context) : 0;
}

int pfa_reading_visit(int (*visit)(struct account *account, void *context), void *context)
{
    struct visitor visitor = { visit, context };
    int outcome = pfa_pool_visit(&pfa_account_pool, visit_if_seen, &visitor);
    return outcome != 0 ? outcome : pfa_pool_visit(&pfa_summary_pool, visit_if_seen, &visitor);
}
