/* Splits the resident memory by what it is used for. */
#pragma once

#include "alloc/heap/chunk_walker.h"
#include "profalloc.h"

/* Starts zeroed but for `resident`. */
struct residency {
    uint64_t resident;
    uint64_t in_live_chunks, in_free_chunks, in_huge_chunks, untouched;
    double in_rounding;
};

struct slab_residency {
    size_t resident;
    double pinned_per_survivor; /* 0 unless the slab is mostly empty */
};

struct slab_residency pfa_residency_add_slab(struct residency *residency,
                                             const struct slab_view *view);
void pfa_residency_add_sample(struct residency *residency, const struct slab_view *view,
                              struct slab_residency slab, size_t index,
                              const struct sample *sample);

struct profalloc_memory pfa_residency_finish(const struct residency *residency);
