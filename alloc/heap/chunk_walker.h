/* The chunk walker. It reads bitmaps and headers, never user memory; takes no lock; and stops no
 * thread. A chunk that is live for the whole walk is seen exactly once, and with other threads
 * idle the result is exact. */
#pragma once

#include "alloc/slab/chunk_header.h"

/* A consistent copy of one slab's geometry, and its chunks' states. */
struct slab_view {
    const struct slab *slab;
    char *start;
    size_t bytes, chunk_size, capacity, live_count;
    unsigned size_class;
    bool is_huge;
    uint64_t live[WORDS_PER_SLAB];
    uint64_t sampled[WORDS_PER_SLAB];
};

enum walk_scope {
    WALK_ALL_CHUNKS,
    /* Cheaper: `live` may include free chunks that threads hold, so only the headers count. */
    WALK_SAMPLES,
};

/* Visits slabs until `visit` returns other than 0, and returns that. */
int pfa_walk_slabs(enum walk_scope scope, int (*visit)(const struct slab_view *, void *context),
                   void *context);

/* The slab with a chunk that contains any address, and that chunk's index. */
bool pfa_view_address(const void *address, struct slab_view *view, size_t *index);

/* Whether a slab that no longer exists is remembered to have had a chunk at the address. */
bool pfa_was_chunk(const void *address);

/* A chunk's header. Its `birth` is 0 unless it is a live sample, and its stack id is then 0 or
 * that of the last sample at that place. */
struct sample pfa_view_header(const struct slab_view *view, size_t index);

/* The first index from `from` on whose bit is set, or the capacity. */
static inline size_t next_chunk(const struct slab_view *view, const uint64_t *bits, size_t from)
{
    return bitmap_find(bits, from, view->capacity, true);
}
