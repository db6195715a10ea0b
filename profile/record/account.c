/* The sums in one account. */
#include "profile/record/account.h"

#include "alloc/base/pool.h"
#include "profile/record/amount.h"
#include "profile/record/peak.h"

static struct pool baseline_pool = { .record_size = sizeof(struct baseline),
                                     .returns_memory = true };
RANK_LOCK(baseline_pool.lock, RANK_POOL);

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

static struct sum minus(struct sum a, struct sum b)
{
    return (struct sum){ a.bytes - b.bytes, a.scaled_count - b.scaled_count,
                         a.samples - b.samples };
}

/* For a sum with one writer. */
FAST_PATH void sum_add(struct shared_sum *shared, struct sum sum)
{
    sum_write(shared, plus(sum_read(shared), sum));
}

struct sum pfa_account_freed(const struct account *account)
{
    return plus(sum_read(&account->own_frees.sum), sum_read(&account->other_frees.sum));
}

static inline struct sum own_balance(const struct account *account)
{
    /* In this order the difference is never negative. */
    struct sum freed = sum_read(&account->own_frees.sum);
    return minus(sum_read(&account->allocated), freed);
}

/* Until a sum first changes after a peak, it is what it was then. So `current` must be read first:
 * it counts only if nothing had been saved by the time it was read. */
static struct sum as_at_peak(struct sum current, const struct saved_sum *saved, uint64_t peak)
{
    /* Pairs with the stores that end the two functions below. */
    return LOAD_ACQUIRE(saved->peak) >= peak ? sum_read(&saved->sum) : current;
}

struct sum pfa_account_at_peak(const struct account *account, uint64_t peak)
{
    struct sum freed =
        as_at_peak(sum_read(&account->other_frees.sum), &account->other_frees_at_peak, peak);
    struct sum own = as_at_peak(own_balance(account), &account->own_at_peak, peak);
    /* A new peak may have come between the two. */
    bool is_possible = own.samples > freed.samples && own.bytes >= freed.bytes &&
                       own.scaled_count >= freed.scaled_count;
    return is_possible ? minus(own, freed) : (struct sum){ 0 };
}

static inline void save_own_for_peak(struct account *account)
{
    uint64_t peak = LOAD(pfa_peak.highest);
    if (LIKELY(LOAD(account->own_at_peak.peak) >= peak))
        return;
    sum_write(&account->own_at_peak.sum, own_balance(account));
    STORE_RELEASE(account->own_at_peak.peak, peak);
}

static void raise_to(_Atomic uint64_t *word, uint64_t value)
{
    uint64_t old = *word;
    while (old < value && !atomic_compare_exchange_weak(word, &old, value))
        continue;
}

/* Any number of threads may be in here, for different peaks. Frees only add up, so each raises the
 * saved figures, and one that was delayed cannot undo what another has saved for a later peak. */
static SLOW_PATH void save_other_frees_for_peak(struct account *account, uint64_t peak)
{
    struct saved_sum *saved = &account->other_frees_at_peak;
    const struct shared_sum *frees = &account->other_frees.sum;
    struct sum freed = { frees->bytes, frees->scaled_count, frees->samples };
    if (saved->peak >= peak)
        return; /* What was just read may hold a free that came after the peak. */
    raise_to(&saved->sum.bytes, freed.bytes);
    raise_to(&saved->sum.samples, freed.samples);
    raise_to(&saved->sum.scaled_count, freed.scaled_count);
    raise_to(&saved->peak, peak);
}

FAST_PATH void add_allocations(struct account *account, struct sum sum, double bytes_variance,
                               double count_variance, uint64_t smallest, uint64_t largest)
{
    STORE(account->bytes_variance, LOAD(account->bytes_variance) + bytes_variance);
    STORE(account->count_variance, LOAD(account->count_variance) + count_variance);
    STORE(account->smallest, LESSER(LOAD(account->smallest), smallest));
    STORE(account->largest, GREATER(LOAD(account->largest), largest));
    sum_add(&account->allocated, sum);
}

void pfa_account_note_reaching(struct account *account, uint64_t peak, uint64_t time)
{
    STORE(account->reached_at, time);
    STORE_RELEASE(account->reached_peak, peak); /* Pairs with the snapshot's load. */
}

void pfa_account_add(struct account *account, const struct sample *sample)
{
    save_own_for_peak(account);
    struct sum sum = sum_of_sample(sample);
    double variance = count_variance_of(sample), size = (double)(int64_t)sample->requested_size;
    add_allocations(account, sum, variance * size * size, variance, sample->requested_size,
                    sample->requested_size);
    uint64_t reached = pfa_peak_rise(sum.bytes, LOAD(account->reached_peak));
    if (reached != 0)
        pfa_account_note_reaching(account, reached, sample->birth);
}

void pfa_account_subtract(const struct sample *sample, uint64_t now, bool is_own_thread)
{
    struct account *account = sample->account;
    peak_prepare_fall();
    if (LIKELY(is_own_thread))
        save_own_for_peak(account);
    else if (account->other_frees_at_peak.peak < pfa_peak.highest)
        save_other_frees_for_peak(account, pfa_peak.highest);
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

bool pfa_account_is_empty(const struct account *account)
{
    /* In this order, a sample is never seen as freed but not as allocated. */
    uint64_t freed = LOAD_ACQUIRE(account->own_frees.sum.scaled_count);
    freed += LOAD_ACQUIRE(account->other_frees.sum.scaled_count);
    return LOAD(account->allocated.scaled_count) == freed;
}

bool pfa_account_reserve_baseline(struct account *account)
{
    if (!account->baseline && (account->baseline = pfa_pool_take(&baseline_pool)))
        *account->baseline = (struct baseline){ 0 };
    return account->baseline != NULL;
}

static void merge_baseline(struct account *into, struct baseline *baseline)
{
    if (into->baseline) {
        amount_add(&into->baseline->allocated, baseline->allocated);
        amount_add(&into->baseline->live, baseline->live);
        pfa_pool_give(&baseline_pool, baseline);
    } else {
        into->baseline = baseline;
    }
}

void pfa_account_merge(struct account *into, struct account *empty)
{
    uint64_t peak = LOAD(pfa_peak.highest);
    sum_write(&into->own_at_peak.sum,
              plus(pfa_account_at_peak(into, peak), pfa_account_at_peak(empty, peak)));
    STORE_RELEASE(into->own_at_peak.peak, peak);
    if (empty->reached_peak > into->reached_peak ||
        (empty->reached_peak == into->reached_peak && empty->reached_at < into->reached_at))
        pfa_account_note_reaching(into, empty->reached_peak, empty->reached_at);
    add_allocations(into, sum_read(&empty->allocated), empty->bytes_variance, empty->count_variance,
                    empty->smallest, empty->largest);
    sum_add(&into->own_frees.sum, pfa_account_freed(empty));
    STORE(into->own_frees.lifetime,
          into->own_frees.lifetime + empty->own_frees.lifetime + empty->other_frees.lifetime);
    if (empty->baseline)
        merge_baseline(into, empty->baseline);
}

void pfa_account_open(struct account *account, uint64_t thread_number, union account_key key,
                      uint64_t generation)
{
    /* Field by field, because a walker may still be looking at the record's last use. */
    const struct sum nothing = { 0 };
    STORE_RELEASE(account->key, key.word); /* Pairs with ledger_find. */
    STORE(account->thread_number, thread_number);
    sum_write(&account->allocated, nothing);
    sum_write(&account->own_frees.sum, nothing);
    sum_write(&account->other_frees.sum, nothing);
    sum_write(&account->own_at_peak.sum, nothing);
    sum_write(&account->other_frees_at_peak.sum, nothing);
    STORE(account->own_frees.lifetime, 0);
    STORE(account->other_frees.lifetime, 0);
    STORE(account->bytes_variance, 0);
    STORE(account->count_variance, 0);
    STORE(account->smallest, UINT64_MAX);
    STORE(account->largest, 0);
    STORE(account->own_at_peak.peak, 0);
    STORE(account->other_frees_at_peak.peak, 0);
    pfa_account_note_reaching(account, 0, 0);
    account->baseline = NULL;
    STORE_RELEASE(account->generation, generation); /* Pairs with reading_sees. */
}
