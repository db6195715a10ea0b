/* The sums in one account. */
#include "profile/record/account.h"

#include "profile/record/mark.h"
#include "profile/record/peak.h"

static void sum_write(struct shared_sum *shared, struct sum sum)
{
    STORE(shared->bytes, sum.bytes);
    STORE(shared->samples, sum.samples);
    STORE_RELEASE(shared->scaled_count, sum.scaled_count); /* Pairs with sum_read. */
}

static struct sum plus(struct sum a, struct sum b)
{
    return (struct sum){ a.bytes + b.bytes, a.scaled_count + b.scaled_count,
                         a.samples + b.samples };
}

/* For a sum with one writer. */
static void sum_add(struct shared_sum *shared, struct sum sum)
{
    sum_write(shared, plus(sum_read(shared), sum));
}

struct sum pfa_account_freed(const struct account *account)
{
    return plus(sum_read(&account->own_frees.sum), sum_read(&account->other_frees.sum));
}

static struct sum live_in(const struct account *account)
{
    /* In this order the difference is never negative. */
    struct sum freed = pfa_account_freed(account), allocated = sum_read(&account->allocated);
    return (struct sum){ allocated.bytes - freed.bytes, allocated.scaled_count - freed.scaled_count,
                         allocated.samples - freed.samples };
}

/* Until an account first changes after a peak, what it holds is what it held then. */
struct sum pfa_account_at_peak(const struct account *account, uint64_t peak)
{
    return account->saved_for_peak >= peak ? sum_read(&account->at_peak) : live_in(account);
}

static inline void save_for_peak(struct account *account)
{
    uint64_t peak = pfa_peak_bytes(), saved_for = LOAD(account->saved_for_peak);
    if (LIKELY(saved_for >= peak))
        return;
    struct sum live = live_in(account);
    if (atomic_compare_exchange_strong(&account->saved_for_peak, &saved_for, peak))
        sum_write(&account->at_peak, live);
}

static void add_allocations(struct account *account, struct sum sum, double bytes_variance,
                            double count_variance, uint64_t smallest, uint64_t largest)
{
    STORE(account->bytes_variance, LOAD(account->bytes_variance) + bytes_variance);
    STORE(account->count_variance, LOAD(account->count_variance) + count_variance);
    STORE(account->smallest, LESSER(LOAD(account->smallest), smallest));
    STORE(account->largest, GREATER(LOAD(account->largest), largest));
    sum_add(&account->allocated, sum);
}

static void note_reaching(struct account *account, uint64_t peak, uint64_t time)
{
    STORE(account->reached_at, time);
    STORE_RELEASE(account->reached_peak, peak); /* Pairs with the snapshot's load. */
}

void pfa_account_add(struct account *account, const struct sample *sample)
{
    save_for_peak(account);
    struct sum sum = sum_of_sample(sample);
    double variance = count_variance_of(sample), size = (double)(int64_t)sample->requested_size;
    add_allocations(account, sum, variance * size * size, variance, sample->requested_size,
                    sample->requested_size);
    uint64_t reached = pfa_peak_rise(sum.bytes, LOAD(account->reached_peak));
    if (reached != 0)
        note_reaching(account, reached, sample->birth);
}

void pfa_account_subtract(const struct sample *sample, uint64_t now, bool is_own_thread)
{
    struct account *account = sample->account;
    save_for_peak(account);
    struct sum sum = sum_of_sample(sample);
    double lifetime = sample->weight * (double)GREATER((int64_t)(now - sample->birth), 0);
    pfa_peak_fall(sum.bytes);
    /* The count comes last: once it is complete the account may be folded away. */
    if (is_own_thread) {
        STORE(account->own_frees.lifetime, LOAD(account->own_frees.lifetime) + lifetime);
        sum_add(&account->own_frees.sum, sum);
        return;
    }
    struct frees *frees = &account->other_frees;
    double before = LOAD(frees->lifetime);
    while (!atomic_compare_exchange_weak(&frees->lifetime, &before, before + lifetime))
        continue;
    frees->sum.bytes += sum.bytes;
    frees->sum.samples++;
    frees->sum.scaled_count += sum.scaled_count;
}

bool pfa_account_is_settled(const struct account *account)
{
    return live_in(account).scaled_count == 0;
}

void pfa_account_merge(struct account *into, struct account *settled)
{
    uint64_t peak = pfa_peak_bytes();
    sum_write(&into->at_peak,
              plus(pfa_account_at_peak(into, peak), pfa_account_at_peak(settled, peak)));
    into->saved_for_peak = peak;
    if (settled->reached_peak > into->reached_peak ||
        (settled->reached_peak == into->reached_peak && settled->reached_at < into->reached_at))
        note_reaching(into, settled->reached_peak, settled->reached_at);
    add_allocations(into, sum_read(&settled->allocated), settled->bytes_variance,
                    settled->count_variance, settled->smallest, settled->largest);
    sum_add(&into->own_frees.sum, pfa_account_freed(settled));
    STORE(into->own_frees.lifetime,
          into->own_frees.lifetime + settled->own_frees.lifetime + settled->other_frees.lifetime);
    pfa_baseline_merge(&into->baseline, settled->baseline);
}

void pfa_account_open(struct account *account, uint64_t thread_number, union account_key key)
{
    /* Field by field, because a walker may still be looking at the record's last use. */
    const struct sum nothing = { 0 };
    STORE(account->key, key.word);
    STORE(account->thread_number, thread_number);
    sum_write(&account->allocated, nothing);
    sum_write(&account->own_frees.sum, nothing);
    sum_write(&account->other_frees.sum, nothing);
    sum_write(&account->at_peak, nothing);
    STORE(account->own_frees.lifetime, 0);
    STORE(account->other_frees.lifetime, 0);
    STORE(account->bytes_variance, 0);
    STORE(account->count_variance, 0);
    STORE(account->smallest, UINT64_MAX);
    STORE(account->largest, 0);
    STORE(account->saved_for_peak, 0);
    note_reaching(account, 0, 0);
    account->baseline = NULL;
}
