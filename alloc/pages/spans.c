/* Chooses where in the segments a span goes. */
#include "alloc/pages/spans.h"

#include "alloc/pages/purge.h"

/* mlockall counts all that is mapped against a limit, which is usually this. Below it, the segments
 * grow by little more than is needed. */
enum { LOCKABLE_UNITS = 8 * MIB / UNIT_SIZE };

static size_t unit_at(const struct segment *segment, const char *address)
{
    return (size_t)(address - segment->start) / UNIT_SIZE;
}

static void take_units(struct segment *segment, size_t from, size_t to)
{
    size_t clean = to - from - pfa_run_take(segment, from, to);
    pfa_segment_keep_in_cores(segment, to);
    pfa_purge_note_taking(clean);
}

static bool is_fresh_huge_page(const struct segment *segment, size_t unit)
{
    size_t low = align_down(unit, UNITS_PER_HUGE_PAGE), high = low + UNITS_PER_HUGE_PAGE;
    return segment->kind == RUN_HUGE_PAGES && pfa_allows_huge_pages &&
           bitmap_find(segment->free, low, high, false) == high &&
           bitmap_find(segment->dirty, low, high, true) == high;
}

/* The advice lasts only for the fault. While it stands, the kernel fills any hole that purging has
 * made, to restore the huge page. */
static void fault_huge_page(char *own_byte)
{
    void *page = (void *)align_down((uintptr_t)own_byte, HUGE_PAGE_SIZE);
    pfa_os_use_huge_pages(page, HUGE_PAGE_SIZE, true);
    *(volatile char *)own_byte = 0;
    pfa_os_use_huge_pages(page, HUGE_PAGE_SIZE, false);
}

static size_t next_huge_page(size_t unit)
{
    return align_up(unit + 1, UNITS_PER_HUGE_PAGE);
}

/* Releases the lock. */
static struct span cut(const struct run *run, struct span_need need)
{
    struct segment *segment = run->segment;
    size_t from = pfa_run_place(run, need), to = from + need.units;
    size_t dirty_from = bitmap_find(segment->dirty, from, to, true);
    size_t dirty_to = bitmap_find_end(segment->dirty, dirty_from, to, true);
    /* A huge page may reach past the span if the next one like it will fit there and use it, but
     * not into a sparse part. */
    size_t units_after = (size_t)(run - segment->runs) + run->units - to;
    size_t dense_to = need.dense_units == need.units && units_after >= need.units
                          ? to
                          : align_down(from + need.dense_units, UNITS_PER_HUGE_PAGE);
    size_t fresh_from = is_fresh_huge_page(segment, from) ? from : next_huge_page(from);
    size_t fresh_to = fresh_from;
    while (fresh_to < dense_to && is_fresh_huge_page(segment, fresh_to))
        fresh_to = next_huge_page(fresh_to);
    take_units(segment, from, to);
    lock_release(&pfa_segments.lock);
    for (size_t unit = fresh_from; unit < fresh_to; unit = next_huge_page(unit))
        fault_huge_page(segment->start + unit * UNIT_SIZE);
    return (struct span){ .start = segment->start + from * UNIT_SIZE,
                          .segment = segment,
                          .dirty_from = (dirty_from - from) * UNIT_SIZE,
                          .dirty_to = (dirty_to - from) * UNIT_SIZE };
}

static size_t preferred_units(size_t units, enum run_kind kind, bool is_locked)
{
    size_t in_all =
        pfa_segments.mapped_units[RUN_SMALL_PAGES] + pfa_segments.mapped_units[RUN_HUGE_PAGES];
    if (in_all + units < LOCKABLE_UNITS / 2)
        return 2 * (size_t)SEGMENT_STEP;
    if (is_locked)
        return LESSER(GREATER(in_all / 256, UNITS_PER_HUGE_PAGE), LOCKABLE_UNITS);
    /* Doubling keeps the mappings few. */
    return GREATER((in_all + pfa_segments.mapped_units[kind]) / 2, 4 * units);
}

/* Finds or makes a clean run where there was none of the kind. Drops the lock meanwhile. */
static struct run *grow(struct span_need need, enum run_kind kind)
{
    size_t units = need.units + need.alignment - 1;
    need.dense_units = need.units; /* Short of memory, any run will do. */
    lock_release(&pfa_segments.lock);
    /* Locked memory is resident as soon as it is mapped, and leaves only as whole segments. */
    bool is_locked = !pfa_os_can_purge();
    kind = is_locked ? RUN_SMALL_PAGES : kind;
    size_t preferred = preferred_units(units, kind, is_locked);
    lock_acquire(&pfa_segments.lock);
    struct run *run = pfa_run_find(kind, need);
    if (run)
        return run;
    lock_release(&pfa_segments.lock);
    struct segment *segment = pfa_segment_map(units, preferred, kind);
    lock_acquire(&pfa_segments.lock);
    if (segment) {
        pfa_segment_add(segment);
        return &segment->runs[0];
    }
    for (enum run_kind any = 0; any < RUN_KINDS && !run; any++)
        run = pfa_run_find(any, need);
    return run;
}

static struct span take(struct span_need need, enum run_kind kind)
{
    lock_acquire(&pfa_segments.lock);
    struct run *run = pfa_run_find(kind, need);
    if (!run && kind != RUN_DIRTY)
        run = grow(need, kind);
    if (run)
        return cut(run, need);
    lock_release(&pfa_segments.lock);
    return (struct span){ 0 };
}

struct span pfa_span_reuse(struct span_need need)
{
    return LOAD(pfa_segments.dirty_units) != 0 ? take(need, RUN_DIRTY) : (struct span){ 0 };
}

struct span pfa_span_take(struct span_need need)
{
    /* The unused end of a huge page merges with a freed neighbour into a dirty run, which only a
     * dense span may take. To pass it by would waste most of a huge page each time. */
    struct span span = need.dense_units == need.units ? pfa_span_reuse(need) : (struct span){ 0 };
    return span.start ? span : take(need, need.dense_units != 0 ? RUN_HUGE_PAGES : RUN_SMALL_PAGES);
}

void pfa_span_give(struct segment *segment, const char *start, size_t units)
{
    size_t from = unit_at(segment, start);
    lock_acquire(&pfa_segments.lock);
    pfa_run_give(segment, from, from + units, true);
    lock_release(&pfa_segments.lock);
}

bool pfa_span_extend(struct segment *segment, const char *end, size_t units)
{
    size_t from = unit_at(segment, end), to = from + units;
    lock_acquire(&pfa_segments.lock);
    const uint64_t *usable = segment->kind == RUN_HUGE_PAGES ? segment->dirty : segment->free;
    bool is_free = to <= segment->units && bitmap_find(usable, from, to, false) == to;
    if (is_free)
        take_units(segment, from, to);
    lock_release(&pfa_segments.lock);
    return is_free;
}

/* The segment at the lowest address above `address`, or NULL. */
static const struct segment *segment_after(const char *address)
{
    const struct segment *lowest = NULL;
    for (const struct segment *segment = pfa_segments.all; segment; segment = segment->next) {
        if ((uintptr_t)segment->start > (uintptr_t)address &&
            (!lowest || (uintptr_t)segment->start < (uintptr_t)lowest->start))
            lowest = segment;
    }
    return lowest;
}

struct segment_totals pfa_segment_totals(bool with_residency)
{
    struct segment_totals totals = { .dirty = pfa_segments.dirty_units * UNIT_SIZE };
    for (enum run_kind kind = 0; kind < RUN_DIRTY; kind++)
        totals.mapped += pfa_segments.mapped_units[kind] * UNIT_SIZE;
    if (!with_residency)
        return totals;
    lock_acquire(&pfa_segments.lock);
    /* In address order, because the list may change whenever the lock is dropped. */
    const char *start = NULL;
    for (const struct segment *segment; (segment = segment_after(start));) {
        size_t units = segment->units;
        start = segment->start;
        lock_release(&pfa_segments.lock);
        totals.resident += pfa_os_resident_bytes(start, units * UNIT_SIZE);
        totals.resident_headers += pfa_os_resident_bytes(segment, pfa_segment_header_size(units));
        lock_acquire(&pfa_segments.lock);
    }
    lock_release(&pfa_segments.lock);
    return totals;
}
