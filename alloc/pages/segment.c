/* Maps segments, and keeps their free runs merged and binned. */
#include "alloc/pages/segment.h"

#include "alloc/pages/release.h"
#include "alloc/pages/slab_map.h"

/* A bin holds runs of several lengths, so the request's own bin needs a search. */
enum { EXACT_BINS = 8, LONGEST_SEARCH = 8 };

/* A clean unit among huge pages may be the resident end of one, which a sparse span would waste.
 * Beside this many that were used, that is under a tenth. A long chunk that a loop reuses must be
 * able to take its run back after a part of it has been purged. */
enum { DIRTY_ENOUGH = 10 * UNITS_PER_HUGE_PAGE };

struct segments pfa_segments;
RANK_LOCK(pfa_segments.lock, RANK_SEGMENTS);

static unsigned bin_of(size_t units)
{
    if (units < EXACT_BINS)
        return (unsigned)units;
    unsigned doubling = highest_bit(units);
    return LESSER(4 * (doubling - 2) + (unsigned)(units >> (doubling - 2)), RUN_BINS - 1);
}

static enum run_kind kind_of(const struct run *run)
{
    return run->dirty_units != 0 ? RUN_DIRTY : run->segment->kind;
}

static void bin_insert(struct segment *segment, size_t from, size_t to, size_t dirty_units)
{
    if (from == to)
        return;
    struct run *run = &segment->runs[from];
    *run = (struct run){ .segment = segment, .dirty_units = (uint32_t)dirty_units };
    run->units = segment->runs[to - 1].units = (uint32_t)(to - from);
    unsigned bin = bin_of(run->units);
    struct run **first = &pfa_segments.bins[kind_of(run)][bin];
    run->next = *first;
    if (run->next)
        run->next->previous = run;
    *first = run;
    pfa_segments.filled_bins[kind_of(run)] |= (uint64_t)1 << bin;
}

static void bin_remove(struct run *run)
{
    unsigned bin = bin_of(run->units);
    struct run **first = &pfa_segments.bins[kind_of(run)][bin];
    *(run->previous ? &run->previous->next : first) = run->next;
    if (run->next)
        run->next->previous = run->previous;
    if (!*first)
        pfa_segments.filled_bins[kind_of(run)] &= ~((uint64_t)1 << bin);
}

/* The low end leaves a span room to grow, but a dirty end saves page faults. */
size_t pfa_run_place(const struct run *run, struct span_need need)
{
    const struct segment *segment = run->segment;
    size_t first = (size_t)(run - segment->runs), end = first + run->units;
    size_t base = (uintptr_t)segment->start / UNIT_SIZE;
    return !bitmap_get(segment->dirty, first) && bitmap_get(segment->dirty, end - 1)
               ? align_down(base + end - need.units, need.alignment) - base
               : align_up(base + first, need.alignment) - base;
}

static bool suits(const struct run *run, struct span_need need)
{
    if (run->units < need.units)
        return false;
    const struct segment *segment = run->segment;
    size_t from = pfa_run_place(run, need), to = from + need.units;
    return from - (size_t)(run - segment->runs) <= run->units - need.units &&
           (need.dense_units != 0 || segment->kind == RUN_SMALL_PAGES ||
            bitmap_count(segment->dirty, from, to) >= LESSER(need.units, DIRTY_ENOUGH));
}

struct run *pfa_run_find(enum run_kind kind, struct span_need need)
{
    for (uint64_t bins = pfa_segments.filled_bins[kind] & (UINT64_MAX << bin_of(need.units)); bins;
         bins &= bins - 1) {
        struct run *run = pfa_segments.bins[kind][lowest_bit(bins)];
        for (int tried = 0; run && tried < LONGEST_SEARCH; tried++, run = run->next) {
            if (suits(run, need))
                return run;
        }
    }
    return NULL;
}

static void add_used_units(size_t change)
{
    STORE(pfa_segments.used_units, LOAD(pfa_segments.used_units) + change);
}

size_t pfa_run_take(struct segment *segment, size_t from, size_t to)
{
    size_t first = bitmap_find_end(segment->free, 0, from, false);
    struct run *run = &segment->runs[first];
    size_t end = first + run->units, dirty = run->dirty_units;
    size_t dirty_before = bitmap_count(segment->dirty, first, from);
    size_t dirty_taken = bitmap_count(segment->dirty, from, to);
    bin_remove(run);
    bin_insert(segment, first, from, dirty_before);
    bin_insert(segment, to, end, dirty - dirty_before - dirty_taken);
    bitmap_fill(segment->free, from, to, false);
    bitmap_fill(segment->dirty, from, to, false);
    bitmap_fill(segment->young, from, to, false);
    add_used_units(to - from);
    STORE(pfa_segments.dirty_units, LOAD(pfa_segments.dirty_units) - dirty_taken);
    return dirty_taken;
}

void pfa_run_give(struct segment *segment, size_t from, size_t to, bool is_dirty)
{
    size_t dirty = is_dirty ? to - from : 0;
    bitmap_fill(segment->free, from, to, true);
    bitmap_fill(segment->dirty, from, to, is_dirty);
    bitmap_fill(segment->young, from, to, is_dirty);
    add_used_units(from - to);
    STORE(pfa_segments.dirty_units, LOAD(pfa_segments.dirty_units) + dirty);
    if (from > 0 && bitmap_get(segment->free, from - 1)) {
        from -= segment->runs[from - 1].units;
        dirty += segment->runs[from].dirty_units;
        bin_remove(&segment->runs[from]);
    }
    if (to < segment->units && bitmap_get(segment->free, to)) {
        dirty += segment->runs[to].dirty_units;
        bin_remove(&segment->runs[to]);
        to += segment->runs[to].units;
    }
    bin_insert(segment, from, to, dirty);
}

static size_t bitmap_words(size_t units)
{
    return align_up(units, WORD_BITS) / WORD_BITS;
}

size_t pfa_segment_header_size(size_t units)
{
    return sizeof(struct segment) + units * sizeof(struct run) +
           3 * bitmap_words(units) * sizeof(uint64_t);
}

/* pfa_os_is_split needs two pages after any span. */
static size_t mapping_size(size_t units)
{
    return units * UNIT_SIZE + GREATER(pfa_segment_header_size(units), 2 * pfa_os_page_size());
}

struct segment *pfa_segment_map(size_t units, size_t preferred_units, enum run_kind kind)
{
    /* Near an address space limit a smaller segment may still fit. */
    size_t step = kind == RUN_HUGE_PAGES ? UNITS_PER_HUGE_PAGE : SEGMENT_STEP;
    size_t least = align_up(units, step);
    units = GREATER(least, align_down(LESSER(preferred_units, LARGEST_SEGMENT / UNIT_SIZE), step));
    char *start;
    while (!(start = pfa_os_map(mapping_size(units),
                                kind == RUN_HUGE_PAGES ? HUGE_PAGE_SIZE : UNIT_SIZE))) {
        if (units == least)
            return NULL;
        units = GREATER(least, align_down(units / 2, step));
    }
    if (!pfa_slab_map_prepare(start, units * UNIT_SIZE)) {
        pfa_os_unmap(start, mapping_size(units));
        return NULL;
    }
    pfa_os_use_huge_pages(start, mapping_size(units), false);
    size_t in_cores = LESSER(align_up(least + 1, UNITS_PER_HUGE_PAGE), units);
    if (in_cores != units)
        pfa_os_keep_in_cores(start + in_cores * UNIT_SIZE, (units - in_cores) * UNIT_SIZE, false);
    struct segment *segment = (void *)(start + units * UNIT_SIZE);
    segment->start = start;
    segment->units = units;
    segment->units_in_cores = in_cores;
    segment->kind = kind;
    segment->free = (uint64_t *)(segment->runs + units);
    segment->dirty = segment->free + bitmap_words(units);
    segment->young = segment->dirty + bitmap_words(units);
    return segment;
}

void pfa_segment_add(struct segment *segment)
{
    segment->next = pfa_segments.all;
    pfa_segments.all = segment;
    pfa_segments.mapped_units[segment->kind] += segment->units;
    add_used_units(segment->units);
    pfa_run_give(segment, 0, segment->units, false);
}

void pfa_segment_keep_in_cores(struct segment *segment, size_t to)
{
    size_t from = segment->units_in_cores;
    /* The mapping is split at `from`, which must not look like advice on a span that ends there. */
    if (to + SEGMENT_STEP <= from || from == segment->units)
        return;
    to += SEGMENT_STEP;
    /* In steps of an eighth, to keep the calls few. Taking in all the rest splits no mapping. */
    char *start = segment->start + from * UNIT_SIZE;
    to = LESSER(align_up(GREATER(to, from + segment->units / 8), UNITS_PER_HUGE_PAGE),
                segment->units);
    if (!pfa_os_keep_in_cores(start, (to - from) * UNIT_SIZE, true)) {
        to = segment->units;
        pfa_os_keep_in_cores(start, (to - from) * UNIT_SIZE, true);
    }
    segment->units_in_cores = to;
}

void pfa_segment_remove(struct segment *segment)
{
    struct segment **link = &pfa_segments.all;
    while (*link != segment)
        link = &(*link)->next;
    *link = segment->next;
    pfa_segments.mapped_units[segment->kind] -= segment->units;
    pfa_run_take(segment, 0, segment->units);
    add_used_units(-segment->units);
}

void pfa_segment_unmap(struct segment *segment)
{
    pfa_release_mapping(segment->start, mapping_size(segment->units));
}
