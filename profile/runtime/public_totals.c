/* The heap's totals from counters alone, for a service's own metrics. */

#include "alloc/heap/count.h"
#include "profalloc.h"
#include "profile/record/peak.h"

#include <string.h>

void profalloc_get_totals(struct profalloc_totals *totals, size_t totals_size)
{
    struct heap_totals heap = pfa_heap_totals();
    struct peak_reading peak = pfa_peak_read(&pfa_peak);
    if (peak.is_counted) {
        double usable = (double)GREATER(pfa_profiler_counted() + pfa_count_correction(), 0);
        peak.live = LESSER((uint64_t)(usable * peak.requested_share), peak.bytes);
    }
    struct profalloc_totals known = { .live = peak.live,
                                      .peak = peak.bytes,
                                      .in_chunks = heap.in_use + heap.huge_bytes,
                                      .mapped = heap.mapped + heap.huge_bytes,
                                      .releasable = heap.releasable };
    memset(totals, 0, totals_size);
    memcpy(totals, &known, LESSER(totals_size, sizeof known));
}
