/* Decides which dirty units to purge, and purges them outside the lock. */
#include "alloc/pages/purge.h"

enum { LEAST_ALLOWANCE = 4 * MIB / UNIT_SIZE };

struct quiet_word pfa_ticks_per_refill = { 1 };

/* In units, under the segments' lock. */
static size_t learned_allowance, recently_purged;
static uint64_t last_free_time;

/* Otherwise the kernel would in time fill the hole again, to restore the huge page. */
static void prepare_for_hole(struct segment *segment)
{
    if (segment->uses_huge_pages) {
        segment->uses_huge_pages = false;
        pfa_os_use_huge_pages(segment->start, segment->units * UNIT_SIZE, false);
    }
}

/* Drops the lock meanwhile. The units count as in use then, which also keeps the segment mapped.
 * Returns how many dirty units went. */
static size_t purge_units(struct segment *segment, size_t from, size_t to)
{
    size_t units_per_page = GREATER(pfa_os_page_size() / UNIT_SIZE, 1);
    from = align_up(from, units_per_page);
    to = align_down(to, units_per_page);
    if (from >= to || bitmap_find(segment->dirty, from, to, true) == to)
        return 0;
    if ((from | to) % UNITS_PER_HUGE_PAGE != 0)
        prepare_for_hole(segment);
    size_t dirty = pfa_run_take(segment, from, to);
    lock_release(&pfa_segments.lock);
    bool is_purged = pfa_os_purge(segment->start + from * UNIT_SIZE, (to - from) * UNIT_SIZE);
    lock_acquire(&pfa_segments.lock);
    pfa_run_give(segment, from, to, !is_purged);
    return is_purged ? dirty : 0;
}

/* A program that is taking memory again has probably not gone quiet. */
static void set_urgency(bool is_taking)
{
    uint64_t ticks = is_taking ? TICKS_PER_UPKEEP / 8 : TICKS_PER_UPKEEP;
    if (LOAD(pfa_segments.dirty_units) <= LEAST_ALLOWANCE / 2)
        ticks = 1;
    if (LOAD(pfa_ticks_per_refill.value) != ticks)
        STORE(pfa_ticks_per_refill.value, ticks);
}

void pfa_purge_note_taking(size_t clean_units)
{
    set_urgency(true);
    size_t regretted = LESSER(clean_units, recently_purged);
    recently_purged -= regretted;
    learned_allowance += 2 * regretted;
}

static size_t usual_allowance(void)
{
    return LEAST_ALLOWANCE + LOAD(pfa_segments.used_units) / 4;
}

static size_t excess_units(void)
{
    size_t allowance = usual_allowance() + learned_allowance;
    return GREATER(LOAD(pfa_segments.dirty_units), allowance) - allowance;
}

bool pfa_purge_is_worthwhile(size_t bytes)
{
    return bytes / UNIT_SIZE > usual_allowance();
}

void pfa_purge_within_span(struct segment *segment, char *start, size_t size)
{
    size_t page = pfa_os_page_size();
    uintptr_t from = align_up((uintptr_t)start, page),
              to = align_down((uintptr_t)start + size, page);
    if (from >= to)
        return;
    lock_acquire(&pfa_segments.lock);
    prepare_for_hole(segment);
    lock_release(&pfa_segments.lock);
    pfa_os_purge((void *)from, to - from);
}

/* The allowance falls with the memory in use, so what was freed earlier must go too. A quiet
 * program may not reach upkeep for many seconds. Longest runs first, for few system calls. */
static void purge_longest_runs(void)
{
    while (excess_units() != 0) {
        unsigned bin = highest_bit(pfa_segments.filled_bins[RUN_DIRTY]);
        const struct run *run = pfa_segments.bins[RUN_DIRTY][bin];
        size_t first = (size_t)(run - run->segment->runs);
        size_t purged = purge_units(run->segment, first, first + run->units);
        if (purged == 0)
            return;
        recently_purged += purged;
    }
}

void pfa_purge_excess(struct segment *segment, size_t from, size_t to)
{
    last_free_time = pfa_os_coarse_time();
    set_urgency(false);
    size_t excess = align_up(excess_units(), UNITS_PER_HUGE_PAGE);
    if (excess == 0)
        return;
    if (excess > LEAST_ALLOWANCE) {
        purge_longest_runs();
        return;
    }
    /* Whole huge pages only: few system calls, and none is split. */
    size_t low = align_down(from, UNITS_PER_HUGE_PAGE), high = align_up(to, UNITS_PER_HUGE_PAGE);
    low = align_up(bitmap_find_end(segment->free, low, from, false), UNITS_PER_HUGE_PAGE);
    high = align_down(bitmap_find(segment->free, to, high, false), UNITS_PER_HUGE_PAGE);
    if (low < high) {
        size_t purged = purge_units(segment, high - LESSER(high - low, excess), high);
        recently_purged += purged;
    }
}

/* Clean neighbours go too, since a huge page may have made them resident. */
static size_t purge_old_stretches(struct segment *segment)
{
    size_t purged = 0, end = segment->units;
    for (size_t from = 0; (from = bitmap_find(segment->free, from, end, true)) < end;) {
        size_t to = bitmap_find(segment->free, from, end, false);
        from = bitmap_find(segment->young, from, to, false);
        to = bitmap_find(segment->young, from, to, true);
        purged += purge_units(segment, from, to);
        from = to;
    }
    return purged;
}

static void forget_youth(struct segment *segment)
{
    bitmap_fill(segment->young, 0, segment->units, false);
}

/* Returns those that it removed, as a list. */
static struct segment *remove_unused_segments(void)
{
    struct segment *removed = NULL;
    for (struct segment **link = &pfa_segments.all, *segment; (segment = *link);) {
        const struct run *first = &segment->runs[0];
        if (bitmap_get(segment->free, 0) && first->units == segment->units &&
            first->dirty_units == 0) {
            pfa_segment_remove(link);
            segment->next = removed;
            removed = segment;
        } else {
            link = &segment->next;
        }
    }
    return removed;
}

static bool purge(bool spares_young)
{
    size_t purged = 0;
    lock_acquire(&pfa_segments.lock);
    spares_young = spares_young && pfa_os_coarse_time() - last_free_time < AGEING_PERIOD;
    for (struct segment *segment = pfa_segments.all; segment; segment = segment->next) {
        if (bitmap_find(segment->dirty, 0, segment->units, true) == segment->units)
            continue;
        if (!spares_young)
            forget_youth(segment);
        purged += purge_old_stretches(segment);
        forget_youth(segment);
    }
    learned_allowance -= LESSER(learned_allowance, 2 * purged + learned_allowance / 16);
    recently_purged /= 2;
    set_urgency(false);
    struct segment *unused = remove_unused_segments();
    lock_release(&pfa_segments.lock);

    for (struct segment *next; unused; unused = next) {
        next = unused->next;
        pfa_segment_unmap(unused);
    }
    return purged != 0;
}

void pfa_purge_aged(void)
{
    purge(true);
}

bool pfa_purge_everything(void)
{
    return purge(false);
}
