/* Sums the racks' counters. */

#include "alloc/base/metadata.h"
#include "alloc/heap/count.h"
#include "alloc/heap/large.h"

static size_t bytes_held_by(const struct heap *heap)
{
    size_t held = 0;
    for (const struct tlab *tlab = heap->tlabs; tlab < heap->tlabs + CLASSES; tlab++)
        held += held_in(tlab, tlab->size_class) * tlab->chunk_size;
    return held;
}

struct heap_totals pfa_heap_totals(void)
{
    struct segment_totals segments = pfa_segment_totals(false);
    struct heap_totals totals = { .releasable = segments.dirty,
                                  .metadata = LOAD(pfa_metadata_used),
                                  .huge_chunks = LOAD(pfa_huge_chunks),
                                  .huge_bytes = LOAD(pfa_huge_bytes) };
    size_t in_use = pfa_heap ? -bytes_held_by(pfa_heap) : 0;
    for (const struct rack *rack = pfa_racks; rack < pfa_racks + LOAD(pfa_racks_in_use); rack++) {
        in_use += LOAD(rack->small_out_bytes) + LOAD(rack->large_out_bytes);
        totals.releasable += LOAD(rack->cached_bytes);
    }
    /* The racks are read one after another, while chunks move between them. */
    totals.in_use = (ptrdiff_t)in_use > 0 ? in_use : 0;
    size_t active =
        LOAD(pfa_segments.used_units) * UNIT_SIZE - (totals.releasable - segments.dirty);
    totals.active = (ptrdiff_t)active > (ptrdiff_t)totals.in_use ? active : totals.in_use;
    totals.mapped = GREATER(segments.mapped, totals.active);
    return totals;
}
