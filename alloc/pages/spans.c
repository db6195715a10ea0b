/* Chooses where in the segments a span goes. */
#include "alloc/pages/spans.h"

#include "alloc/pages/purge.h"

enum { FIRST_SEGMENT_UNITS = 8 * MIB / UNIT_SIZE };

static size_t unit_at(const struct segment *segment, const char *address)
{
    return (size_t)(address - segment->start) / UNIT_SIZE;
}

static void take_units(struct segment *segment, size_t from, size_t to)
{
    size_t clean = to - from - pfa_run_take(segment, from, to);
    pfa_segment_keep_in_cores(segment, to);
    pfa_purge_note_taking(clean);
    if (clean != 0 && segment->kind == RUN_HUGE_PAGES && !segment->uses_huge_pages &&
        pfa_allows_huge_pages) {
        segment->uses_huge_pages = true;
        pfa_os_use_huge_pages(segment->start, segment->units * UNIT_SIZE, true);
    }
}

static struct span cut(const struct run *run, size_t units, size_t alignment)
{
    struct segment *segment = run->segment;
    size_t first = (size_t)(run - segment->runs), end = first + run->units;
    /* The low end leaves room to grow, but a dirty end saves page faults. */
    bool takes_high_end = !bitmap_get(segment->dirty, first) && bitmap_get(segment->dirty, end - 1);
    size_t from = takes_high_end ? align_down(end - units, alignment) : align_up(first, alignment);
    size_t to = from + units;
    size_t dirty_from = bitmap_find(segment->dirty, from, to, true);
    size_t dirty_to = bitmap_find_end(segment->dirty, dirty_from, to, true);
    take_units(segment, from, to);
    return (struct span){ .start = segment->start + from * UNIT_SIZE,
                          .segment = segment,
                          .dirty_from = (dirty_from - from) * UNIT_SIZE,
                          .dirty_to = (dirty_to - from) * UNIT_SIZE };
}

/* Drops the lock while it maps. */
static struct run *grow(size_t units, enum run_kind kind)
{
    /* Doubling keeps the mappings few. */
    size_t mapped = pfa_segments.mapped_units[kind];
    size_t preferred = GREATER(GREATER(mapped, FIRST_SEGMENT_UNITS), 4 * units);
    lock_release(&pfa_segments.lock);
    /* Locked memory is resident as soon as it is mapped, and leaves only as whole segments. */
    if (!pfa_os_can_purge())
        preferred = LESSER(mapped / 256, FIRST_SEGMENT_UNITS);
    struct segment *segment = pfa_segment_map(units, preferred, kind);
    lock_acquire(&pfa_segments.lock);
    if (segment) {
        pfa_segment_add(segment);
        return &segment->runs[0];
    }
    struct run *run = NULL;
    for (enum run_kind any = 0; any < RUN_KINDS && !run; any++)
        run = pfa_run_find(any, units);
    return run;
}

struct span pfa_span_take(size_t units, size_t alignment, enum run_kind kind)
{
    if (kind == RUN_DIRTY && LOAD(pfa_segments.dirty_units) == 0)
        return (struct span){ 0 };
    size_t needed = units + alignment - 1;
    lock_acquire(&pfa_segments.lock);
    struct run *run = pfa_run_find(kind, needed);
    if (!run && kind != RUN_DIRTY)
        run = grow(needed, kind);
    struct span span = run ? cut(run, units, alignment) : (struct span){ 0 };
    if (run)
        pfa_purge_holes(units - (span.dirty_to - span.dirty_from) / UNIT_SIZE);
    lock_release(&pfa_segments.lock);
    return span;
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
    bool is_free = to <= segment->units && bitmap_find(segment->free, from, to, false) == to;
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
