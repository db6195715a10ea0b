/* Splits the resident memory by what it is used for. */
#pragma once

#include "profile/inspect/census/census.h"

struct residency {
    struct census *census;
    bool is_wanted; /* otherwise nothing is asked, and every figure stays 0 */
    uint64_t resident;
    uint64_t in_live_chunks, in_free_chunks, in_huge_chunks, in_guarded_chunks, untouched;
    uint64_t in_segments, in_metadata;
    double in_rounding;
};

struct slab_residency {
    size_t resident;
    size_t pinned; /* 0 unless the slab is mostly empty */
};

void pfa_residency_start(struct residency *residency, struct census *census);
struct slab_residency pfa_residency_add_slab(struct residency *residency,
                                             const struct census_slab *slab);
/* Returns the sample's requested bytes that are not resident, weighted. */
double pfa_residency_add_sample(struct residency *residency, const struct census_slab *slab,
                                struct slab_residency resident, size_t index);

/* Fills in the census's memory, and tells its observer of the segments and the metadata. */
bool pfa_residency_finish(struct residency *residency);
