/* Hands out spans of units from the segments, and takes them back. Each call takes the lock. */
#pragma once

#include "alloc/pages/segment.h"

struct span {
    char *start; /* NULL on failure */
    struct segment *segment;
    size_t dirty_from, dirty_to; /* bytes outside these offsets are zero */
};

/* Only reuses memory that is resident, at least in part. */
struct span pfa_span_reuse(struct span_need need);
/* For what pfa_span_reuse refused. Maps more if need be. Its dense units are on huge pages. */
struct span pfa_span_take(struct span_need need);
/* Call pfa_purge_excess once the last span of a batch is back. */
void pfa_span_give(struct segment *segment, const char *start, size_t units);

/* Takes the `units` that begin at `end`, if they are free, for a span that is not dense. */
bool pfa_span_extend(struct segment *segment, const char *end, size_t units);

struct segment_totals {
    size_t mapped, dirty;
    size_t resident, resident_headers; /* only if asked for, since they cost system calls */
};

struct segment_totals pfa_segment_totals(bool with_residency);
