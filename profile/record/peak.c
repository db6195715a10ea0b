/* One counter for all threads would make them take turns. So freed bytes wait as credit near
 * their thread, and pay for its next allocations. The shared figure then overstates the live bytes
 * by the credits, and they need collecting only when it would pass the peak. */
#include "profile/record/peak.h"

#include <unistd.h>

enum { SHARDS = 16 };

_Alignas(CACHE_LINE) _Atomic uint64_t pfa_peak;

/* The live bytes, plus the credits. */
static _Alignas(CACHE_LINE) _Atomic int64_t claimed;
_Alignas(CACHE_LINE) struct lock pfa_credit_lock;
RANK_LOCK(pfa_credit_lock, RANK_RECORDS);

static struct shard {
    _Alignas(CACHE_LINE) _Atomic int64_t credit;
} shards[SHARDS];

static _Atomic uint64_t shard_users;
static THREAD_LOCAL struct shard *own_shard;

/* The peak when this process was forked, and the process that had reached it. */
static uint64_t inherited_peak;
static int inherited_from, process_id;

static size_t shards_in_use(void)
{
    return LESSER(shard_users, SHARDS);
}

void pfa_peak_fall(uint64_t bytes)
{
    if (UNLIKELY(!own_shard))
        own_shard = &shards[shard_users++ % SHARDS];
    own_shard->credit += (int64_t)bytes;
}

static int64_t total_credit(void)
{
    int64_t total = 0;
    for (size_t i = 0, count = shards_in_use(); i < count; i++)
        total += shards[i].credit;
    return total;
}

/* In this order, so that a block freed before another was allocated never counts beside it. */
static uint64_t claimed_less_credits(void)
{
    int64_t bytes = claimed;
    bytes -= total_credit();
    return (uint64_t)GREATER(bytes, 0);
}

/* Returns the live bytes. The lock keeps out other collectors, whose bytes are in no credit but
 * still claimed. */
static uint64_t collect_credits(void)
{
    lock_acquire(&pfa_credit_lock);
    for (size_t i = 0, count = shards_in_use(); i < count; i++) {
        if (shards[i].credit != 0)
            claimed -= atomic_exchange(&shards[i].credit, 0);
    }
    uint64_t live = claimed_less_credits();
    lock_release(&pfa_credit_lock);
    return live;
}

uint64_t pfa_peak_rise(uint64_t bytes, uint64_t known_peak)
{
    int64_t credit = own_shard ? LOAD(own_shard->credit) : 0, owed = (int64_t)bytes;
    while (credit != 0 &&
           !atomic_compare_exchange_weak(&own_shard->credit, &credit, GREATER(credit - owed, 0)))
        continue;
    if (credit > owed || owed == 0)
        return 0;
    owed -= credit;
    uint64_t level =
        (uint64_t)(owed == 0 ? atomic_load(&claimed) : atomic_fetch_add(&claimed, owed) + owed);
    uint64_t peak = pfa_peak;
    if (level < peak || (level == peak && (peak == known_peak || total_credit() != 0)))
        return 0;
    level = collect_credits();
    while (level > peak && !atomic_compare_exchange_weak(&pfa_peak, &peak, level))
        continue;
    return level >= peak && level != known_peak ? level : 0;
}

uint64_t pfa_live_bytes(void)
{
    uint64_t live = claimed_less_credits();
    return LESSER(live, pfa_peak);
}

int pfa_peak_process_id(void)
{
    return inherited_from != 0 && pfa_peak == inherited_peak ? inherited_from : process_id;
}

void pfa_peak_enter_process(void)
{
    inherited_from = pfa_peak_process_id();
    inherited_peak = pfa_peak;
    process_id = getpid();
}
