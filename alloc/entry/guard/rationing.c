/* Three things are rationed under GUARD_ON.
 *
 * Looks. The fast path cannot choose, so a thread turns it off for a burst of 2,048 allocations, at
 * most once in 64 ms. One that makes under 32,000 a second is thus always looking. Guards that come
 * in a burst find the kernel's code in the caches, and take a third less time than scattered ones.
 *
 * Time. The process earns 1 ns of credit for each 56 that pass, and pays what each guard took. A
 * site gets a guard only while the credit is above the worth of its own recent guards. Say three
 * busy sites have had 20 each, worth 1.6 ms. They then hold the credit down at 1.6 ms, and take
 * turns as it rises past that; but a rare site that has had 2 gets every guard that it asks for.
 *
 * Room. A live chunk costs up to a page and two mappings, and may live for ever. So a site may hold
 * only a part of the room that is left, and a small one until it has shown that it frees. */
#include "alloc/entry/guard/rationing.h"

#include "alloc/entry/guard/guards.h"
#include "alloc/heap/registry.h"

enum {
    /* A look takes about 50 ns in a real program, so these are 0.2% of the thread's time. */
    LOOKS_PER_BURST = 2048,
    MILLISECONDS_PER_BURST = 64,
    RENEWALS_PER_CLOCK_READING = 8,

    /* Times are in nanoseconds. The credit is 1.8% of one core's, and the looks come on top. */
    TIME_PER_CREDIT = 56,
    MOST_CREDIT = 4000000,
    FIRST_CREDIT = 200000,
    /* A wait for the processor is charged too, so a process that gets a tenth of one guards a tenth
     * as much. But one stall, in a debugger or a busy host, ends the guards for under a second. */
    LONGEST_CHARGE = 10000000,
    PAGE_FAULT_COST = 2000,
    /* A real program loses about as much again as a guard is seen to take: in the lines that the
     * kernel evicts, and the interrupts that it sends to the other threads. */
    COST_PER_TIME_SEEN = 2,
    /* A burst brings 1 ms of credit, and a busy site asks first. At much less than this, it would
     * take twice the guards that a rare one gets. */
    GUARD_WORTH = 80000,
    /* A site's count of recent guards halves in each epoch, of 134 ms. */
    EPOCH_SHIFT = 27,

    /* With their records, 6 MiB. */
    SHARED_PAGES = 1280,
    DEFAULT_LIMIT_OF_ALL = 500000,
    SITE_BITS = 12,
};

#define LARGEST_SAMPLED_SIZE MIB

/* The sites that hash to one place share it. Threads may lose each other's changes of the first
 * three; the others are written under the guards' lock. Counts are of weights. */
struct site_record {
    _Atomic uint32_t epochs_seen, last_epoch, recent;
    _Atomic uint32_t live, freed;
};

static SPARSE_TABLE struct site_record sites[1 << SITE_BITS];
/* GUARD_ALL guards anything up to its limit. Beyond that, it too shares out some room by site. */
static size_t unconditional_room, shared_room;
static _Atomic size_t live_weight;
/* The time at which the credit was 0, or will be. */
static struct quiet_word paid_until;

THREAD_LOCAL int pfa_renewals_until_look;

static bool guards_all(void)
{
    return pfa_guard_status.mode == GUARD_ALL;
}

void pfa_rationing_start(const struct guard_options *options, size_t most_live)
{
    shared_room = LESSER(SHARED_PAGES * SMALLEST_PAGE / pfa_os_page_size(), most_live / 8);
    if (options->mode == GUARD_ALL)
        unconditional_room =
            LESSER(options->limit ? options->limit : DEFAULT_LIMIT_OF_ALL, most_live - shared_room);
    pfa_guard_status.limit = options->mode == GUARD_ALL ? unconditional_room : shared_room;
    STORE(paid_until.value, pfa_os_coarse_time() - (uint64_t)FIRST_CREDIT * TIME_PER_CREDIT);
}

/* Returns whether the thread has any. Its fast path is off just while it has. */
static bool earn_looks(struct heap *heap)
{
    uint32_t now = coarse_milliseconds();
    bool is_due = now - heap->looks.last_earned >= MILLISECONDS_PER_BURST;
    if (is_due)
        heap->looks = (struct looks){ .left = LOOKS_PER_BURST, .last_earned = now };
    pfa_renewals_until_look = is_due ? 0 : RENEWALS_PER_CLOCK_READING;
    pfa_own.fast_epoch = is_due || pfa_heap_is_prepared_for_scan ? 0 : heap->epoch;
    return is_due;
}

bool pfa_guard_try_looking(void)
{
    if (guards_all() || pfa_heap->looks.left != 0) {
        pfa_own.fast_epoch = 0;
        return true;
    }
    return earn_looks(pfa_heap);
}

/* Large chunks count as several, for the time and the addresses that they take. */
static uint32_t weight_of(size_t size)
{
    return guards_all() ? 1 : 1 + (uint32_t)(size / (128 * KIB));
}

/* Thousands of sites allocate only as a program starts, and keep it all. So the less room is left,
 * the longer a site must have been at work for its first chunk: one epoch while 71% is left, 8 at
 * 25%, and 50 at 10%. */
static bool has_room(const struct site_record *site, size_t weight)
{
    size_t taken = LOAD(live_weight) + weight, held = LOAD(site->live);
    if (taken <= unconditional_room)
        return true;
    if (taken > unconditional_room + shared_room)
        return false;
    size_t left = unconditional_room + shared_room - taken, reserved = shared_room * 3 / 4;
    if (LOAD(site->freed) > held / 2)
        return held <= left / 4;
    if (held == 0)
        return 2 * left * left * LOAD(site->epochs_seen) >= shared_room * shared_room;
    return left >= reserved && held <= (left - reserved) / 8;
}

static uint64_t credit_at(uint64_t now)
{
    int64_t earned = (int64_t)(now - LOAD(paid_until.value)) / TIME_PER_CREDIT;
    return (uint64_t)LESSER(GREATER(earned, 0), MOST_CREDIT);
}

/* Behind a wrapper such as xmalloc, the size is all that tells sites apart. */
static struct site_record *site_of(size_t size, const void *caller)
{
    uint64_t key = hash_word((uintptr_t)caller) + class_of(GREATER(size, 1));
    return &sites[hash_word(key) >> (64 - SITE_BITS)];
}

static void note_epoch(struct site_record *site, uint32_t epoch)
{
    uint32_t passed = epoch - LOAD(site->last_epoch);
    if (passed == 0)
        return;
    STORE(site->last_epoch, epoch);
    STORE(site->recent, LOAD(site->recent) >> LESSER(passed, 31));
    STORE(site->epochs_seen, LOAD(site->epochs_seen) + 1);
}

struct site_record *pfa_ration_choose(size_t size, const void *caller)
{
    if (!guard_begins_looking())
        return NULL;
    struct site_record *site = site_of(size, caller);
    uint64_t now = pfa_os_coarse_time();
    note_epoch(site, (uint32_t)(now >> EPOCH_SHIFT));
    if (guards_all())
        return site;
    if (--pfa_heap->looks.left == 0)
        earn_looks(pfa_heap);
    if (size > LARGEST_SAMPLED_SIZE ||
        (uint64_t)LOAD(site->recent) * GUARD_WORTH >= credit_at(now) ||
        !has_room(site, weight_of(size)))
        return NULL;
    STORE(site->recent, LOAD(site->recent) + weight_of(size));
    return site;
}

bool pfa_ration_take(struct site_record *site, size_t size)
{
    if (!has_room(site, weight_of(size)))
        return false;
    live_weight += weight_of(size);
    site->live += weight_of(size);
    return true;
}

void pfa_ration_give_back(struct site_record *site, size_t size)
{
    live_weight -= weight_of(size);
    site->live -= weight_of(size);
    STORE(site->freed, LESSER(LOAD(site->freed) + weight_of(size), (uint32_t)shared_room));
}

void pfa_ration_charge(uint64_t began, size_t fresh_bytes)
{
    uint64_t now = pfa_os_time(), paid = LOAD(paid_until.value), later;
    uint64_t cost = LESSER(COST_PER_TIME_SEEN * (now - began), LONGEST_CHARGE) +
                    fresh_bytes / SMALLEST_PAGE * PAGE_FAULT_COST;
    uint64_t earliest = now - (uint64_t)MOST_CREDIT * TIME_PER_CREDIT;
    do
        later = ((int64_t)(paid - earliest) > 0 ? paid : earliest) + cost * TIME_PER_CREDIT;
    while (!atomic_compare_exchange_weak(&paid_until.value, &paid, later));
}
