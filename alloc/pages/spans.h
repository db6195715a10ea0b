/* Hands out spans of units from the segments, and takes them back. Each call takes the lock. */
#pragma once

#include "alloc/pages/segment.h"

struct span {
    char *start; /* NULL on failure */
    struct segment *segment;
    size_t dirty_from, dirty_to; /* bytes outside these offsets are zero */
};

/* `alignment` is in units. RUN_DIRTY only reuses memory; the other kinds map more if need be. */
struct span pfa_span_take(size_t units, size_t alignment, enum run_kind kind);
/* Call pfa_purge_excess once the last span of a batch is back. */
void pfa_span_give(struct segment *segment, const char *start, size_t units);

/* Takes the `units` that begin at `end`, if they are free. */
bool pfa_span_extend(struct segment *segment, const char *end, size_t units);

struct segment_totals {
    size_t mapped, dirty;
    size_t resident, resident_headers; /* only if asked for, since they cost system calls */
};

struct segment_totals pfa_segment_totals(bool with_residency);
