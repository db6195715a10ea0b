/* A census is a plain copy of what a target's allocator and profiler have recorded. Taking one
 * writes nothing to the target and waits for none of its threads. */
#pragma once

#include "alloc/slab/chunk_header.h"
#include "profile/inspect/target/target.h"

/* One slab that has a live chunk. Chunk i is at start + i * chunk_size. */
struct census_slab {
    uint64_t start, chunk_size;
    size_t capacity, live_count;
    size_t bytes; /* from `start`, with what is left over after the last chunk */
    bool is_huge;
    uint64_t live[WORDS_PER_SLAB];    /* not the free chunks that threads hold in their tlabs */
    uint64_t sampled[WORDS_PER_SLAB]; /* those of the live ones that are samples */
    const struct sample *samples;     /* by chunk; valid where `sampled` is set */
};

/* Told of the heap's layout while the census is taken. What it is given lasts only for the call. */
struct census_observer {
    void (*slab)(const struct census_slab *slab, void *context);
    /* Memory of the allocator or the profiler: segments, huge chunks, metadata, the slab map. */
    void (*own_range)(struct address_range range, void *context);
    void *context;
};
