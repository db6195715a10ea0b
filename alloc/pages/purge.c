/* Decides which dirty units to purge, and purges them outside the lock, a huge page at a time. A
 * free unit is dirty while its pages are still resident, and clean once they have gone back. Dirty
 * units cost RSS, but are reused without page faults. Three rules send them back.
 *
 * 1. The excess goes at once. A heap with 100 MiB in use may keep 4 + 100 / 4 = 29 MiB dirty. If it
 *    frees 40 MiB more than that, the 40 are purged. Should it soon take 10 MiB of clean units,
 *    that much of the purge was a mistake, so the allowance grows by twice that, to 49 MiB. It
 *    never passes the idle bound, here 56 + 100 / 5 = 76 MiB less the threads' reserves. Up to
 *    8 MiB more may stay in holes that are shorter than a huge page.
 * 2. The rest ages. A freed unit is marked young. Twice a second a sweep purges the dirty units
 *    that are not young, and clears the marks, so an unused unit goes at its second sweep.
 * 3. Holes make way. A 50 MiB span that fits in none of the dirty holes takes clean units, and RSS
 *    would rise by 50 MiB while the holes sat unused. If that would pass the most that was ever in
 *    use, by more than a 32nd, up to 50 MiB of holes are purged. */
#include "alloc/pages/purge.h"

#include "alloc/pages/release.h"

#define LEAST_IDLE_BOUND (56 * MIB)

enum {
    LEAST_ALLOWANCE = 4 * MIB / UNIT_SIZE,
    /* Purging a hole between survivors splits its huge page for good, and glibc would keep such a
     * hole too. So this much excess in holes is left to age. */
    TOLERATED_IN_HOLES = 8 * MIB / UNIT_SIZE,
    MOST_RUNS_SEARCHED = 16,
};

_Atomic size_t pfa_kept_bytes;
struct reserves pfa_reserves;
struct quiet_word pfa_rough_live_bytes;

/* In units, and written under the segments' lock. Clean units that are taken soon after a purge
 * show that the purge was a mistake, and each adds two to the learned allowance. It decays as dirty
 * units age. */
static _Atomic size_t learned_allowance;
static size_t recently_purged;
/* A long span may fit in none of the dirty holes, and then adds to RSS while they sit there. They
 * may stay as long as used + dirty <= most_used * 33/32 + room_for_holes. */
static size_t most_used, room_for_holes;

/* How far the ageing has come. Under the segments' lock. */
static struct {
    struct segment *segment; /* NULL once it is through */
    size_t unit;
    bool spares_young;
} sweep;

/* One call's work. */
struct purging {
    bool is_hopeless; /* madvise does nothing, or new mappings are locked too */
    size_t purged_units;
};

static size_t units_per_page(void)
{
    return GREATER(pfa_os_page_size() / UNIT_SIZE, 1);
}

/* With the advice of the rest of the segment, the new mapping merges with it. */
static bool renew(char *start, size_t size)
{
    bool is_renewed = pfa_renew_pages(start, size);
    pfa_os_use_huge_pages(start, size, false);
    return is_renewed;
}

/* Drops the lock meanwhile. The units count as in use then, which also keeps the segment mapped. */
static bool purge_units(struct purging *work, struct segment *segment, size_t from, size_t to)
{
    from = align_up(from, units_per_page());
    to = align_down(to, units_per_page());
    if (work->is_hopeless || from >= to || bitmap_find(segment->dirty, from, to, true) == to)
        return false;
    size_t dirty = pfa_run_take(segment, from, to), size = (to - from) * UNIT_SIZE;
    char *start = segment->start + from * UNIT_SIZE;
    lock_release(&pfa_segments.lock);
    bool is_purged = pfa_purge_within_span(start, size);
    /* madvise refuses pages that the program had locked, so those are mapped afresh. */
    work->is_hopeless = !is_purged && !pfa_os_can_purge();
    is_purged = is_purged || (!work->is_hopeless && renew(start, size));
    lock_acquire(&pfa_segments.lock);
    pfa_run_give(segment, from, to, !is_purged);
    bitmap_fill(segment->young, from, to, false);
    work->purged_units += is_purged ? dirty : 0;
    return is_purged;
}

static bool is_unused(const struct segment *segment)
{
    return bitmap_get(segment->free, 0) && segment->runs[0].units == segment->units;
}

/* Drops the lock meanwhile. */
static void unmap_unused(struct purging *work, struct segment *segment)
{
    if (sweep.segment == segment) {
        sweep.segment = segment->next;
        sweep.unit = 0;
    }
    work->purged_units += GREATER(segment->runs[0].dirty_units, 1);
    pfa_segment_remove(segment);
    lock_release(&pfa_segments.lock);
    pfa_segment_unmap(segment);
    lock_acquire(&pfa_segments.lock);
}

void pfa_purge_note_taking(size_t clean_units)
{
    most_used = GREATER(most_used, LOAD(pfa_segments.used_units));
    size_t regretted = LESSER(clean_units, recently_purged);
    recently_purged -= regretted;
    if (regretted != 0)
        STORE(learned_allowance,
              LESSER(LOAD(learned_allowance) + 2 * regretted, pfa_idle_bound() / UNIT_SIZE));
}

static size_t dirty_units_over(size_t allowance)
{
    allowance = GREATER(allowance, LOAD(pfa_kept_bytes) / UNIT_SIZE);
    size_t dirty = LOAD(pfa_segments.dirty_units);
    return GREATER(dirty, allowance) - allowance;
}

size_t pfa_idle_bound(void)
{
    return GREATER(LEAST_IDLE_BOUND + LOAD(pfa_rough_live_bytes.value) / 5, LOAD(pfa_kept_bytes));
}

/* Over the allowance and `tolerance`, or else over what the idle bound leaves. */
static size_t excess_units(size_t tolerance)
{
    if (dirty_units_over(LEAST_ALLOWANCE) == 0)
        return 0;
    size_t earned = LEAST_ALLOWANCE + LOAD(pfa_segments.used_units) / 4 + LOAD(learned_allowance);
    size_t bound = pfa_idle_bound(), reserved = reserved_bytes();
    size_t left = (bound - LESSER(reserved, bound)) / UNIT_SIZE;
    return dirty_units_over(LESSER(earned + tolerance, left + LESSER(tolerance, LEAST_ALLOWANCE)));
}

bool pfa_purge_within_span(char *start, size_t size)
{
    /* calloc relies on the zeros. An emulator that only pretends does so from the start, but a
     * system call filter may come at any time. */
    static _Atomic bool has_worked;
    if (!LOAD(has_worked))
        STORE(has_worked, pfa_os_can_purge());
    return pfa_release_pages(start, size) && LOAD(has_worked) && pfa_os_hears_purges();
}

bool pfa_purge_advice(char *start, size_t size)
{
    size_t page = pfa_os_page_size();
    uintptr_t outside = align_down((uintptr_t)start, page), from = align_up((uintptr_t)start, page);
    uintptr_t to = align_down((uintptr_t)start + size, page);
    /* With the page after it, since the advice may cover the whole span. */
    return from < to && pfa_os_is_split((void *)outside, to + page - outside) &&
           renew((char *)from, to - from);
}

struct piece {
    struct segment *segment; /* NULL if there is none */
    size_t from, to;
};

/* The run's last dirty huge page. With a `grain` below a huge page, it may be part of one. */
static struct piece last_piece(const struct run *run, size_t grain)
{
    size_t first = (size_t)(run - run->segment->runs);
    size_t from = align_up(first, grain), to = align_down(first + run->units, grain);
    size_t end = from < to ? bitmap_find_end(run->segment->dirty, from, to, true) : from;
    if (end == from)
        return (struct piece){ 0 };
    return (struct piece){ run->segment, GREATER(from, align_down(end - 1, UNITS_PER_HUGE_PAGE)),
                           LESSER(to, align_up(end, UNITS_PER_HUGE_PAGE)) };
}

/* Among the longest dirty runs, for few system calls. */
static struct piece find_piece(size_t grain, bool needs_unused_segment)
{
    int searched = 0;
    for (uint64_t bins = pfa_segments.filled_bins[RUN_DIRTY]; bins;
         bins ^= (uint64_t)1 << highest_bit(bins)) {
        for (const struct run *run = pfa_segments.bins[RUN_DIRTY][highest_bit(bins)]; run;
             run = run->next) {
            struct piece piece = last_piece(run, grain);
            if (piece.segment && (!needs_unused_segment || is_unused(piece.segment)))
                return piece;
            if (++searched == MOST_RUNS_SEARCHED)
                return (struct piece){ 0 };
        }
    }
    return (struct piece){ 0 };
}

/* Returns whether it is worth going on. */
static bool purge_one_piece(struct purging *work)
{
    struct piece piece = find_piece(UNITS_PER_HUGE_PAGE, false);
    if (!piece.segment && excess_units(TOLERATED_IN_HOLES) != 0)
        piece = find_piece(units_per_page(), false);
    if (!piece.segment)
        return false;
    if (purge_units(work, piece.segment, piece.from, piece.to))
        return true;
    piece = find_piece(units_per_page(), true);
    if (piece.segment)
        unmap_unused(work, piece.segment);
    return piece.segment != NULL;
}

void pfa_purge_excess(size_t freed_bytes)
{
    if (excess_units(0) == 0 || pfa_release_depth != 0)
        return;
    if (freed_bytes != 0)
        lock_acquire(&pfa_segments.lock);
    else if (!lock_try(&pfa_segments.lock))
        return;
    struct purging work = { 0 };
    uint64_t deadline = pfa_os_time() + LONGEST_STEP;
    /* A large free may outlast the deadline, to purge one and a half times its size: it has also
     * lowered the idle bound, by a fifth of its size and by the error in the rough live bytes. */
    while (
        excess_units(0) != 0 && purge_one_piece(&work) &&
        (work.purged_units * UNIT_SIZE < freed_bytes + freed_bytes / 2 || pfa_os_time() < deadline))
        continue;
    recently_purged += work.purged_units;
    lock_release(&pfa_segments.lock);
}

static bool is_past_highest(void)
{
    size_t limit = most_used + most_used / 32 + room_for_holes;
    return dirty_units_over(limit - LOAD(pfa_segments.used_units)) != 0;
}

void pfa_purge_holes(size_t clean_units)
{
    if (clean_units < UNITS_PER_HUGE_PAGE || pfa_release_depth != 0)
        return;
    lock_acquire(&pfa_segments.lock);
    struct purging work = { 0 };
    /* No deadline: it takes a fraction of what the new span's page faults will. */
    while (is_past_highest() && work.purged_units < clean_units) {
        struct piece piece = find_piece(UNITS_PER_HUGE_PAGE, false);
        if (!piece.segment)
            piece = find_piece(units_per_page(), false);
        if (!piece.segment || !purge_units(&work, piece.segment, piece.from, piece.to))
            break;
    }
    /* A program that keeps needing its holes again soon gets to keep them. */
    room_for_holes += work.purged_units / 4;
    lock_release(&pfa_segments.lock);
}

/* Clean neighbours go too, since a huge page may have made them resident. */
static void sweep_one_piece(struct purging *work)
{
    struct segment *segment = sweep.segment;
    size_t end = segment->units, dirty = bitmap_find(segment->dirty, sweep.unit, end, true);
    if (dirty == end) {
        bool has_young = sweep.spares_young && bitmap_find(segment->young, 0, end, true) < end;
        bitmap_fill(segment->young, 0, end, false);
        sweep.segment = segment->next;
        sweep.unit = 0;
        if (!has_young && is_unused(segment))
            unmap_unused(work, segment);
        return;
    }
    size_t low = align_down(dirty, UNITS_PER_HUGE_PAGE);
    size_t high = LESSER(low + UNITS_PER_HUGE_PAGE, end);
    size_t from = bitmap_find_end(segment->free, low, dirty, false);
    size_t to = bitmap_find(segment->free, dirty, high, false);
    if (sweep.spares_young && bitmap_get(segment->young, dirty)) {
        sweep.unit = bitmap_find(segment->young, dirty, end, false);
        return;
    }
    if (sweep.spares_young) {
        from = bitmap_find_end(segment->young, from, dirty, true);
        to = bitmap_find(segment->young, dirty, to, true);
    }
    sweep.unit = to;
    purge_units(work, segment, from, to);
}

static void start_sweep(bool spares_young)
{
    sweep.segment = pfa_segments.all;
    sweep.unit = 0;
    sweep.spares_young = spares_young;
}

void pfa_purge_start_ageing(void)
{
    lock_acquire(&pfa_segments.lock);
    /* A malloc_trim under way goes on as it is. */
    if (!sweep.segment)
        start_sweep(true);
    STORE(learned_allowance, LOAD(learned_allowance) - LOAD(learned_allowance) / 16);
    recently_purged /= 2;
    lock_release(&pfa_segments.lock);
}

static void unlock_after_sweeping(const struct purging *work)
{
    size_t learned = LOAD(learned_allowance);
    STORE(learned_allowance, learned - LESSER(learned, 2 * work->purged_units));
    lock_release(&pfa_segments.lock);
}

bool pfa_purge_aged(uint64_t deadline)
{
    struct purging work = { 0 };
    lock_acquire(&pfa_segments.lock);
    while (sweep.segment && pfa_os_time() < deadline) {
        if (LOAD(pfa_kept_bytes) != 0 && dirty_units_over(0) == 0 && sweep.spares_young)
            sweep.segment = NULL;
        else
            sweep_one_piece(&work);
    }
    bool is_through = !sweep.segment;
    unlock_after_sweeping(&work);
    return is_through;
}

bool pfa_purge_everything(void)
{
    struct purging work = { 0 };
    lock_acquire(&pfa_segments.lock);
    for (start_sweep(false); sweep.segment;)
        sweep_one_piece(&work);
    unlock_after_sweeping(&work);
    return work.purged_units != 0;
}
