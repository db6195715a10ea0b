/* One counter for all threads would make them take turns. So freed bytes wait as credit near their
 * thread, and pay for its next allocations. The shared figure then overstates the live bytes by the
 * credits, and they need collecting only when it would pass the peak. A heap that only grows passes
 * it each time, so its threads run up debts instead, until something is freed. */
#include "profile/record/peak.h"

#include "alloc/base/os.h"
#include "profile/record/sampler.h"

#include <unistd.h>

enum {
    RISES_BEFORE_DEBT = 8,
    /* Bounds how late the alarm can be. */
    MOST_DEBT = 64 * KIB,
};

/* The samples' sum has about this variance when three deviations reach the count's half a MiB. */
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
        shard_of_thread = &pfa_peak.shards[pfa_peak.shard_users++ % PEAK_SHARDS];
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

/* A debtor's account names the last peak plus its debt, so the deepest one names the highest. */
static uint64_t deepest_debt(const struct peak_record *record)
{
    int64_t credit = 0;
    for (size_t i = 0, count = shards_in_use(record); i < count; i++)
        credit = LESSER(credit, LOAD(record->shards[i].credit));
    return 0 - (uint64_t)credit;
}

/* In this order, so that a block freed before another was allocated never counts beside it. */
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

/* Collects the credits and the debts, and enters a phase unless the count has taken over. Returns
 * the peak if the live bytes are at it, and otherwise 0. The lock keeps out other collectors, whose
 * bytes are in no credit but still claimed. */
static uint64_t settle(enum peak_phase next)
{
    lock_acquire(&pfa_credit_lock);
    if (pfa_peak.phase == PEAK_COUNTED) {
        lock_release(&pfa_credit_lock);
        return 0;
    }
    /* A debtor adds its debt and then reads the phase, so it is either collected or comes here. */
    if (pfa_peak.phase == PEAK_RISING)
        pfa_peak.phase = PEAK_SETTLING;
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

void pfa_peak_settle(void)
{
    settle(PEAK_STEADY);
}

static uint64_t rise_on_debt(int64_t bytes)
{
    uint64_t peak = pfa_peak.highest;
    int64_t credit = atomic_fetch_sub(&own_shard()->credit, bytes) - bytes;
    if (pfa_peak.phase != PEAK_RISING)
        return settle(PEAK_STEADY);
    if (credit <= -MOST_DEBT)
        return settle(PEAK_RISING);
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
    while (credit > 0 &&
           !atomic_compare_exchange_weak(&shard->credit, &credit, GREATER(credit - owed, 0)))
        continue;
    if (credit > owed || owed == 0)
        return 0;
    owed -= GREATER(credit, 0);
    if (owed != 0)
        pfa_peak.claimed += owed;
    /* Debts that were run up meanwhile are in `claimed` only once they have been settled. */
    if (has_debts(pfa_peak.phase))
        return settle(PEAK_STEADY);
    uint64_t level = (uint64_t)pfa_peak.claimed, peak = pfa_peak.highest;
    if (level < peak || (level == peak && (peak == known_peak || total_credit(&pfa_peak) != 0)))
        return 0;
    level = settle(rises_in_a_row >= RISES_BEFORE_DEBT ? PEAK_RISING : PEAK_STEADY);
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
        atomic_compare_exchange_strong(&pfa_peak.phase, &phase, PEAK_SETTLING))
        settle(PEAK_STEADY);
    else if (phase != PEAK_COUNTED && !has_gaps &&
             bytes * GREATER((double)LOAD(pfa_peak.highest), bytes) > MOST_VARIANCE)
        settle(PEAK_COUNTED);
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
