/* Keeps the sum of the live samples and its exact peak, without one counter that every thread
 * writes. The sum is split into a shared part, and a credit for each thread:
 *
 *     live = claimed - (the sum of the credits)
 *
 * A steady heap. A free adds to its thread's credit, and an allocation spends that credit first.
 * Only what the credit does not cover is added to `claimed`. No credit is negative, so
 * live <= claimed, and there is no new peak while claimed < highest. When `claimed` gets there, the
 * thread collects: it works out `live`, raises `highest` if need be, and moves the credits back out
 * of `claimed`. With threads A and B:
 *
 *                        A's credit  B's credit  claimed  live  highest
 *                             0           0        100     100    120
 *     A frees 30             30           0        100      70    120
 *     A allocates 20         10           0        100      90    120    nothing shared is written
 *     B allocates 25         10           0        125     115    120    125 >= 120, so B collects
 *                             0           0        115     115    120    and finds no new peak
 *
 * A growing heap would collect at every allocation. So after eight new peaks in a row the phase
 * turns to RISING, in which an allocation just takes its thread's credit below 0, into debt.
 * Nothing is freed in that phase, so `live` is itself the peak, and a reader can work it out. The
 * first free collects before it does anything else:
 *
 *                             0           0        200     200    200
 *     A allocates 10        -10           0        200     210    200    A's account notes 210
 *     B allocates 30        -10         -30        200     240    200    B's account notes 230
 *     A is about to free      0           0        240     240    240    tipped = 230
 *
 * A thread does not see the others' debts, so its account notes `highest` plus its own. The largest
 * such note is kept as `tipped`, and by that a report tells whose site reached the peak. */
#include "profile/record/peak.h"

#include "alloc/base/os.h"
#include "profile/record/sampler.h"

#include <unistd.h>

enum {
    RISES_BEFORE_DEBT = 8,
    /* A thread collects at this debt. The alarm watches `highest`, so this bounds its delay. */
    MOST_DEBT = 64 * KIB,
};

/* The variance of the samples' sum is about the rate times the live bytes. The allocator's count
 * can be half a MiB late, so it is the better of the two once three deviations of the sum are more
 * than that: (2^19 / 3)^2 is about 2^35. */
#define MOST_VARIANCE 0x1p35

struct peak_record pfa_peak;
_Alignas(CACHE_LINE) struct lock pfa_credit_lock;
RANK_LOCK(pfa_credit_lock, RANK_RECORDS);

static THREAD_LOCAL struct peak_shard *shard_of_thread;
static THREAD_LOCAL unsigned rises_in_a_row;

static struct quiet_word alarm_at = { UINT64_MAX };
static void (*_Atomic alarm_function)(void);

static struct peak_shard *own_shard(void)
{
    if (UNLIKELY(!shard_of_thread))
        shard_of_thread =
            &pfa_peak.shards[atomic_fetch_add(&pfa_peak.shard_users, SHARD_STRIDE) % PEAK_SHARDS];
    return shard_of_thread;
}

static size_t shards_in_use(const struct peak_record *record)
{
    return LESSER(record->shard_users, PEAK_SHARDS);
}

/* Unsigned, like the sums below, so that a record from a damaged process cannot overflow them. */
static uint64_t total_credit(const struct peak_record *record)
{
    uint64_t total = 0;
    for (size_t i = 0, count = shards_in_use(record); i < count; i++)
        total += (uint64_t)record->shards[i].credit;
    return total;
}

/* The largest debt of any one thread, as a positive number; or 0. */
static uint64_t deepest_debt(const struct peak_record *record)
{
    int64_t credit = 0;
    for (size_t i = 0, count = shards_in_use(record); i < count; i++)
        credit = LESSER(credit, LOAD(record->shards[i].credit));
    return 0 - (uint64_t)credit;
}

/* `claimed` is read first. If one block is freed and another then allocated between the two reads,
 * this order can miss both, but never counts both, which would be a peak that there never was. */
static uint64_t sampled_bytes(const struct peak_record *record)
{
    uint64_t bytes = (uint64_t)record->claimed;
    bytes -= total_credit(record);
    return (uint64_t)GREATER((int64_t)bytes, 0);
}

static double requested_share(const struct peak_record *record)
{
    double requested = (double)sampled_bytes(record), rounding = 0;
    for (size_t i = 0, count = shards_in_use(record); i < count; i++)
        rounding += (double)record->shards[i].rounding;
    return requested > 0 && rounding > 0 ? requested / (requested + rounding) : 1;
}

static uint64_t share_of(int64_t usable, double share)
{
    return (uint64_t)((double)GREATER(usable, 0) * share);
}

struct peak_reading pfa_peak_read(const struct peak_record *record)
{
    enum peak_phase phase = record->phase;
    struct peak_reading reading = { .is_counted = phase == PEAK_COUNTED,
                                    .requested_share = requested_share(record) };
    reading.live = reading.is_counted ? share_of(record->counted, reading.requested_share)
                                      : sampled_bytes(record);
    reading.bytes = record->highest;
    reading.tipped = record->tipped;
    reading.time = reading.tipped < reading.bytes ? record->time : 0;
    if (has_debts(phase) && reading.live > reading.bytes) {
        reading.tipped = reading.bytes + deepest_debt(record);
        reading.bytes = reading.live;
        reading.time = 0;
    }
    reading.live = LESSER(reading.live, reading.bytes);
    bool is_inherited = record->inherited_from != 0 && reading.bytes == record->inherited;
    reading.process_id = is_inherited ? record->inherited_from : record->process_id;
    return reading;
}

/* Returns what the word was. */
static uint64_t raise_to(_Atomic uint64_t *word, uint64_t value)
{
    uint64_t old = *word;
    while (old < value && !atomic_compare_exchange_weak(word, &old, value))
        continue;
    return old;
}

/* Moves every credit and debt into `claimed`, and enters a phase unless the count has taken over.
 * Returns the peak if the live bytes are at it, and otherwise 0. Halfway through, bytes have left a
 * credit but not yet `claimed`. A second collector would take those for live, hence the lock. */
static uint64_t collect(enum peak_phase next)
{
    lock_acquire(&pfa_credit_lock);
    if (pfa_peak.phase == PEAK_COUNTED) {
        lock_release(&pfa_credit_lock);
        return 0;
    }
    /* A debtor adds its debt and then reads the phase, so it is either collected or comes here. */
    if (pfa_peak.phase == PEAK_RISING)
        pfa_peak.phase = PEAK_COLLECTING;
    /* Raised first, since a reader cannot see a debt while it is being collected. */
    uint64_t live = sampled_bytes(&pfa_peak), peak = raise_to(&pfa_peak.highest, live);
    if (live > peak) {
        uint64_t debt = deepest_debt(&pfa_peak);
        STORE(pfa_peak.tipped, debt != 0 ? LESSER(peak + debt, live) : live);
        STORE(pfa_peak.time, 0);
    }
    for (size_t i = 0, count = shards_in_use(&pfa_peak); i < count; i++) {
        if (pfa_peak.shards[i].credit != 0)
            pfa_peak.claimed -= atomic_exchange(&pfa_peak.shards[i].credit, 0);
    }
    if (pfa_peak.phase != next)
        pfa_peak.phase = next;
    lock_release(&pfa_credit_lock);
    return live >= peak ? live : 0;
}

void pfa_peak_collect(void)
{
    collect(PEAK_STEADY);
}

/* Returns what the account is to note as the peak that it reached, or 0. */
static uint64_t rise_on_debt(int64_t bytes)
{
    uint64_t peak = pfa_peak.highest;
    int64_t credit = atomic_fetch_sub(&own_shard()->credit, bytes) - bytes;
    if (pfa_peak.phase != PEAK_RISING)
        return collect(PEAK_STEADY);
    if (credit <= -MOST_DEBT)
        return collect(PEAK_RISING);
    return credit < 0 ? peak - (uint64_t)credit : 0;
}

uint64_t pfa_peak_rise(uint64_t bytes, uint64_t known_peak)
{
    struct peak_shard *shard = own_shard();
    int64_t credit = LOAD(shard->credit), owed = (int64_t)bytes;
    enum peak_phase phase = pfa_peak.phase;
    if (has_debts(phase))
        return rise_on_debt(owed);
    if (phase == PEAK_COUNTED) {
        shard->credit -= owed;
        return 0;
    }
    /* Spends the credit. Other threads may share the shard, or be collecting it. */
    while (credit > 0 &&
           !atomic_compare_exchange_weak(&shard->credit, &credit, GREATER(credit - owed, 0)))
        continue;
    if (credit > owed || owed == 0)
        return 0;
    owed -= GREATER(credit, 0);
    if (owed != 0)
        pfa_peak.claimed += owed;
    /* Debts that were run up meanwhile are in `claimed` only once they have been collected. */
    if (has_debts(pfa_peak.phase))
        return collect(PEAK_STEADY);
    uint64_t level = (uint64_t)pfa_peak.claimed, peak = pfa_peak.highest;
    /* Coming back to the same height is worth a note only once, and only if live = claimed. */
    if (level < peak || (level == peak && (peak == known_peak || total_credit(&pfa_peak) != 0)))
        return 0;
    level = collect(rises_in_a_row >= RISES_BEFORE_DEBT ? PEAK_RISING : PEAK_STEADY);
    rises_in_a_row = level != 0 ? rises_in_a_row + 1 : 0;
    return level != known_peak ? level : 0;
}

void pfa_peak_fall(uint64_t bytes)
{
    rises_in_a_row = 0;
    own_shard()->credit += (int64_t)bytes;
}

void pfa_peak_add_rounding(int64_t bytes)
{
    if (bytes != 0)
        own_shard()->rounding += bytes;
}

void pfa_peak_note_noise(double bytes, bool has_gaps)
{
    enum peak_phase phase = LOAD(pfa_peak.phase);
    /* The count includes what was allocated in a gap, and no figure may. */
    if (phase == PEAK_COUNTED && has_gaps &&
        atomic_compare_exchange_strong(&pfa_peak.phase, &phase, PEAK_COLLECTING))
        collect(PEAK_STEADY);
    else if (phase != PEAK_COUNTED && !has_gaps &&
             bytes * GREATER((double)LOAD(pfa_peak.highest), bytes) > MOST_VARIANCE)
        collect(PEAK_COUNTED);
}

uint64_t pfa_peak_count(int64_t change, bool may_be_peak)
{
    int64_t usable = atomic_fetch_add(&pfa_peak.counted, change) + change;
    if (!may_be_peak || LOAD(pfa_peak.phase) != PEAK_COUNTED ||
        usable <= (int64_t)LOAD(pfa_peak.highest))
        return 0;
    uint64_t live = share_of(usable, requested_share(&pfa_peak));
    if (raise_to(&pfa_peak.highest, live) >= live)
        return 0;
    STORE(pfa_peak.time, pfa_os_time());
    return live;
}

void pfa_peak_note_tipped(uint64_t peak)
{
    raise_to(&pfa_peak.tipped, peak);
}

void pfa_peak_set_alarm(uint64_t bytes, void (*alarm)(void))
{
    alarm_function = alarm;
    alarm_at.value = bytes;
}

void pfa_peak_sound_alarm_if_due(void)
{
    uint64_t bytes = LOAD(alarm_at.value);
    if (LIKELY(bytes == UINT64_MAX) || LOAD(pfa_peak.highest) < bytes || pfa_pause_depth != 0)
        return;
    pfa_pause_depth++;
    alarm_function();
    pfa_pause_depth--;
}

void pfa_peak_enter_process(void)
{
    struct peak_reading reading = pfa_peak_read(&pfa_peak);
    pfa_peak.inherited_from = reading.process_id;
    pfa_peak.inherited = reading.bytes;
    pfa_peak.process_id = getpid();
}
