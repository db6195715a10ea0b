/* Reports a thread's count, and sizes its next step. */
#include "alloc/heap/count.h"

#include "alloc/heap/registry.h"

/* All threads together keep back the greater of these: bytes, and a part of the peak. */
enum { LEAST_UNREPORTED = 384 * KIB, PART_UNREPORTED = 128 };

void pfa_count_report(struct heap *heap, bool may_be_peak)
{
    int64_t change = heap->unreported;
    heap->unreported = 0;
    uint64_t peak = pfa_profiler_count(change, may_be_peak);
    heap->report_step = (int64_t)(GREATER(peak / PART_UNREPORTED, (uint64_t)LEAST_UNREPORTED) /
                                  GREATER(LOAD(pfa_attached_heaps), 1));
}
