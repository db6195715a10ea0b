/* Each chunk has a header with its stack id, in its slab's header table. The table is sparse:
 * storage exists only around sampled chunks, and a header without any has stack id 0. */
#pragma once

#include "alloc/base/profiler_hooks.h"
#include "alloc/slab/slab.h"

/* A copy of a header. The allocator gives meaning only to `birth` and to a weight of 1. */
struct sample {
    struct account *account;
    uint32_t stack_id;
    float weight;
    uint64_t requested_size;
    uint64_t birth; /* never 0, and different each time one header is published */
};

/* Published by the thread that allocates the chunk. Whichever thread frees the chunk sets `birth`
 * to 0. */
struct chunk_header {
    struct account *_Atomic account;
    _Atomic uint32_t stack_id;
    _Atomic float weight;
    _Atomic uint64_t requested_size;
    _Atomic uint64_t birth;
};

enum { HEADERS_PER_GROUP = 4, GROUPS_PER_ROW = CHUNKS_PER_WORD / HEADERS_PER_GROUP };

struct header_group {
    struct chunk_header headers[HEADERS_PER_GROUP];
};

/* All NULL when it goes back to the pool. */
struct header_row {
    struct header_group *_Atomic groups[GROUPS_PER_ROW];
};

extern INTERNAL struct pool pfa_header_row_pool, pfa_header_group_pool;

/* Each release pairs with an acquire in header_copy. */
static inline void header_publish(struct chunk_header *header, const struct sample *sample)
{
    STORE_RELEASE(header->account, sample->account);
    STORE_RELEASE(header->stack_id, sample->stack_id);
    STORE_RELEASE(header->weight, sample->weight);
    STORE_RELEASE(header->requested_size, sample->requested_size);
    STORE_RELEASE(header->birth, sample->birth);
}

/* The copy's `birth` is 0 unless the chunk stayed live throughout. */
static inline struct sample header_copy(const struct chunk_header *header)
{
    struct sample sample = { .birth = LOAD_ACQUIRE(header->birth) };
    sample.account = LOAD_ACQUIRE(header->account);
    sample.stack_id = LOAD_ACQUIRE(header->stack_id);
    sample.weight = LOAD_ACQUIRE(header->weight);
    sample.requested_size = LOAD_ACQUIRE(header->requested_size);
    if (LOAD_ACQUIRE(header->birth) != sample.birth)
        sample.birth = 0;
    return sample;
}

/* NULL if it has no storage. Anyone but the chunk's holder must then check the generation. */
struct chunk_header *pfa_header_find(const struct slab *slab, size_t index);

/* These three run under the lock of the slab's rack, whose spares they use. */

/* Diverts the free of a chunk that is out or about to be, and returns its header; which is NULL for
 * want of memory. */
struct chunk_header *pfa_header_mark(struct spare_headers *spares, struct slab *slab, size_t index);
/* Leaves a marked chunk that has no live sample free. */
void pfa_header_unmark_as_free(struct spare_headers *spares, struct slab *slab, size_t index);
/* Leaves it out. */
void pfa_header_unmark(struct spare_headers *spares, struct slab *slab, size_t index);

/* Ends the sample of a chunk that is marked or free. It stays marked. If it has no sample, this is
 * a double free. Returns the sample's weight. */
float pfa_header_retire(struct slab *slab, size_t index, void *chunk, size_t usable_size,
                        const char *operation);

/* For a walker that is about to read every header. The slab may be gone. */
void pfa_header_table_prefetch(const struct slab *slab);

void pfa_header_table_free(struct slab *slab, size_t words);
