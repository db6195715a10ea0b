/* Writes a gzipped pprof profile of the samples that its caller chooses. A failure shows in the
 * writer's error or the scratch arena's has_failed. */
#pragma once

#include "profalloc.h"
#include "profile/support/arena.h"
#include "profile/support/writer.h"

enum pprof_value {
    PPROF_ALLOC_OBJECTS,
    PPROF_ALLOC_SPACE,
    PPROF_INUSE_OBJECTS,
    PPROF_INUSE_SPACE,
    PPROF_PEAK_SPACE, /* Go's heap profiles have only the four before it */
    PPROF_VALUE_COUNT,
};

/* A text that is NULL or empty, or a size of 0, makes no label. */
struct pprof_labels {
    const char *thread, *type, *program;
    double mean_size;
};

/* Each sample will have the first `value_count` values, 4 or 5. NULL for want of memory. */
struct pprof *pfa_pprof_begin(struct writer *out, const struct profalloc_snapshot *snapshot,
                              struct arena *scratch, size_t value_count);

/* The stack's frames are the snapshot's. A value's fraction is carried over to the next sample, so
 * that the totals are right. A negative value is a difference. `labels` may be NULL. */
void pfa_pprof_add_sample(struct pprof *encoder, const struct profalloc_stack *stack,
                          const double *values, const struct pprof_labels *labels);

/* For a profile of differences: how long they took. */
void pfa_pprof_set_duration(struct pprof *encoder, double seconds);

/* What readers show first, in place of the live bytes. */
void pfa_pprof_set_default(struct pprof *encoder, enum pprof_value value);

void pfa_pprof_end(struct pprof *encoder);

/* ---- dropped.c ----
 * The profile's drop_frames: the functions that pprof is to hide, with all that they call. */

/* A regular expression, or NULL for want of memory. */
const char *pfa_dropped_frames(const struct profalloc_snapshot *snapshot, struct arena *arena);
