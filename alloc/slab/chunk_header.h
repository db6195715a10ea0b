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

/* Published by the slab's holder. Whichever thread frees the chunk sets `birth` to 0. */
struct chunk_header {
    struct account *_Atomic account;
    _Atomic uint32_t stack_id;
    _Atomic float weight;
    _Atomic uint64_t requested_size;
    _Atomic uint64_t birth;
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

/* Offers a chunk that was just taken to the profiler. By the slab's holder. */
void pfa_header_sample(struct lock *owners_lock, struct slab *slab, size_t index,
                       const struct allocation *allocation, float rate);

/* Ends the sample of a chunk whose free bit is set. If it has none, this is a double free. */
void pfa_header_retire(struct slab *slab, size_t index, void *chunk, const char *operation);

/* Clears a retired chunk's sampled bit. By the slab's holder, which need not have a heap. */
void pfa_header_vacate(struct slab *slab, size_t index);

/* The same for a chunk that stays live. By the slab's holder, which has a heap. */
void pfa_header_withdraw(struct lock *owners_lock, struct slab *slab, size_t index);

/* For a walker that is about to read every header. The slab may be gone. */
void pfa_header_table_prefetch(const struct slab *slab);

void pfa_header_table_free(struct slab *slab, size_t words);
