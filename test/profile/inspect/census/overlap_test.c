/* A census of a process that goes on while it is read. The target is this process, passed off as
 * another, and it acts just before the census reads a certain record. */
#include "profile/inspect/census/census.h"
#include "profile/record/summaries.h"
#include "test/support/support.h"

#include <stdlib.h>
#include <unistd.h>

enum { ACCOUNTS = 2000, TAG = 77, SIZE = 1000 };

static struct target target;
static bool (*read_truly)(struct target *target, const struct piece *pieces, size_t count);
static void (*before_pool)(const struct pool *pool);
static struct ledger ledgers[ACCOUNTS];
static struct account *accounts[ACCOUNTS];
static size_t folded;

static bool read_after_acting(struct target *self, const struct piece *pieces, size_t count)
{
    const struct pool *const pools[] = { &pfa_account_pool, &pfa_summary_pool };
    for (size_t i = 0; i < COUNT_OF(pools); i++) {
        if (pieces->address == (uintptr_t)&pools[i]->record_size)
            before_pool(pools[i]);
    }
    return read_truly(self, pieces, count);
}

static struct census *take_census(void (*act)(const struct pool *pool))
{
    static struct census census;
    pfa_open_self(&target);
    read_truly = target.read;
    before_pool = act;
    target.read = read_after_acting;
    target.kind = TARGET_PROCESS;
    target.hold = NULL;
    census = (struct census){ .target = &target };
    assert_true(pfa_census_take(&census));
    return &census;
}

static struct sample add_sample(size_t index)
{
    union account_key key = { .stack_id = LOST_STACK_ID, .tag = TAG };
    ledgers[index].number = 1000 + index;
    pfa_history_acquire();
    accounts[index] = pfa_ledger_open(&ledgers[index], key, USE_HISTORY);
    lock_release(&pfa_history_lock);
    struct sample sample = { accounts[index], LOST_STACK_ID, 1, SIZE, 1 };
    pfa_account_add(accounts[index], &sample);
    return sample;
}

/* Nothing else has been sampled, as far as the peak knows. */
static void take_first_sample(const struct pool *pool)
{
    if (!accounts[0])
        add_sample(0);
}

static uint64_t bytes_at_peak(const struct census *census)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < census->history.accounts.count; i++)
        bytes += pfa_account_at_peak(census->history.accounts.items[i], census->peak.bytes).bytes;
    return bytes;
}

static void overlap_first_sample(void)
{
    memset(&pfa_peak, 0, sizeof pfa_peak);
    const struct census *census = take_census(take_first_sample);
    bool is_right = census->peak.bytes == SIZE && bytes_at_peak(census) >= SIZE;
    /* As if its thread had been stopped just before it raised the peak. */
    memset(&pfa_peak, 0, sizeof pfa_peak);
    census = take_census(take_first_sample);
    _exit(!is_right || census->peak.bytes < SIZE);
}

static void a_census_that_overlaps_the_first_sample_has_a_peak(void **state)
{
    RUN_OK(.function = overlap_first_sample);
}

static void fold_one(const struct pool *pool)
{
    if (folded == ACCOUNTS)
        return;
    pfa_history_acquire();
    struct account *account = accounts[folded];
    pfa_summary_absorb(pfa_summary_for(account, OVER_THREADS, true), &ledgers[folded++], account);
    lock_release(&pfa_history_lock);
}

static void nothing_is_counted_twice_where_folding_never_rests(void **state)
{
    for (size_t i = 0; i < ACCOUNTS; i++) {
        struct sample sample = add_sample(i);
        pfa_account_subtract(&sample, 2, true);
    }
    const struct census *census = take_census(fold_one);
    uint64_t samples = 0;
    for (size_t i = 0; i < census->history.accounts.count; i++) {
        const struct account *account = census->history.accounts.items[i];
        samples += account_key(account).tag == TAG ? LOAD(account->allocated.samples) : 0;
    }
    assert_in_range(folded, 2, ACCOUNTS - 1);
    assert_in_range(samples, ACCOUNTS - 2, ACCOUNTS);
}

int main(void)
{
    profalloc_set_sample_rate(0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_census_that_overlaps_the_first_sample_has_a_peak),
        cmocka_unit_test(nothing_is_counted_twice_where_folding_never_rests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
