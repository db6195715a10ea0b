/* Makes and unmakes slabs, and takes in what other threads have freed. */
#include "alloc/slab/slab.h"

#include "alloc/slab/chunk_header.h"

struct pool pfa_slab_pool = { .record_size = sizeof(struct slab),
                              .link_offset = offsetof(struct slab, next),
                              .returns_memory = true };
RANK_LOCK(pfa_slab_pool.lock, RANK_POOL);

THREAD_LOCAL struct spare_records *pfa_spares;

/* A descriptor that turned to zeros must not repeat a generation that a walker has just seen. */
static uint32_t next_generation(uint32_t last)
{
    static _Atomic uint32_t fresh_descriptors;
    return last != 0 ? last + 1 : (uint32_t)(hash_word(fresh_descriptors++) >> 32) | 1;
}

static size_t capacity_of(const struct slab *slab)
{
    return slab_is_large(slab) ? 1 : slab_class(slab)->capacity;
}

/* Includes the word of the first index past the last chunk, which a bad pointer can reach. */
static size_t words_in_reach(const struct slab *slab)
{
    return LESSER(capacity_of(slab) / CHUNKS_PER_WORD + 1, WORDS_PER_SLAB);
}

static size_t entered_units(const struct slab *slab)
{
    return slab_is_large(slab) ? 1 : LOAD(slab->units);
}

/* A thread keeps those that it gave up, so that threads which replace large chunks share one lock
 * fewer. It stocks none ahead, which a crowd of threads would pay for. */
static struct slab *take_descriptor(void)
{
    return pfa_spares && pfa_spares->slabs.first
               ? pfa_pool_take_cached(&pfa_slab_pool, &pfa_spares->slabs)
               : pfa_pool_take(&pfa_slab_pool);
}

static void give_descriptor(struct slab *slab)
{
    if (pfa_spares)
        pfa_pool_give_cached(&pfa_slab_pool, &pfa_spares->slabs, slab);
    else
        pfa_pool_give(&pfa_slab_pool, slab);
}

/* Every release here pairs with the walker's acquire. */
struct slab *pfa_slab_create(struct span span, size_t units, unsigned size_class,
                             struct heap *owner)
{
    struct slab *slab = take_descriptor();
    if (!slab)
        return NULL;
    enum slab_state state = size_class < SMALL_CLASSES ? SLAB_CURRENT : SLAB_LARGE;
    STORE_RELEASE(slab->segment, span.segment);
    STORE_RELEASE(slab->start, span.start);
    STORE_RELEASE(slab->units, units);
    STORE_RELEASE(slab->size_class, (uint8_t)size_class);
    STORE_RELEASE(slab->state, (uint8_t)state);
    slab->reciprocal = state == SLAB_LARGE ? 0 : UINT64_MAX / slab_chunk_size(slab) + 1;
    slab->start_low_half = (uint32_t)(uintptr_t)span.start;
    STORE(slab->used, 0);
    STORE(slab->idle_since, 0);
    slab->collected_at = wake_level(slab, state);
    STORE(slab->wake_at, slab->collected_at);
    for (size_t word = 0; word < words_in_reach(slab); word++) {
        /* Indexes past the last chunk pose as sampled: never handed out, and diverted by free. */
        size_t chunks = capacity_of(slab) - word * CHUNKS_PER_WORD;
        STORE_RELEASE(slab->free[word], UINT64_MAX);
        STORE_RELEASE(slab->sampled[word], chunks < CHUNKS_PER_WORD ? UINT64_MAX << chunks : 0);
        STORE_RELEASE(slab->remote[word], 0);
    }
    STORE_RELEASE(slab->generation, next_generation(LOAD(slab->generation)));
    STORE_RELEASE(slab->owner, owner);
    pfa_slab_map_set(span.start, entered_units(slab), slab);
    return slab;
}

static void refuse_double_frees(const struct slab *slab, size_t word, uint64_t remote)
{
    uint64_t twice = remote & LOAD(slab->free[word]) & ~LOAD(slab->sampled[word]);
    if (UNLIKELY(twice)) {
        size_t index = word * CHUNKS_PER_WORD + lowest_bit(twice);
        pfa_profiler_report_misuse("free", slab->start + index * slab_chunk_size(slab), true);
    }
}

void pfa_slab_destroy(struct slab *slab)
{
    for (size_t word = 0; word < words_in_reach(slab); word++)
        refuse_double_frees(slab, word, LOAD(slab->remote[word]));
    char *start = LOAD(slab->start);
    size_t units = LOAD(slab->units);
    struct segment *segment = slab->segment;
    pfa_slab_map_set(start, entered_units(slab), NULL);
    STORE_RELEASE(slab->generation, LOAD(slab->generation) + 1);
    pfa_header_table_free(slab, words_in_reach(slab));
    give_descriptor(slab);
    if (segment)
        pfa_span_give(segment, start, units);
    else
        pfa_os_unmap(start, units * UNIT_SIZE);
}

void pfa_slab_collect(struct slab *slab)
{
    uint32_t wake_at = slab->wake_at;
    if (wake_at == slab->collected_at)
        return;
    slab->collected_at = wake_at;
    for (size_t word = 0; word < slab_class(slab)->words; word++) {
        if (LOAD(slab->remote[word]) == 0)
            continue;
        uint64_t remote = atomic_exchange(&slab->remote[word], 0);
        refuse_double_frees(slab, word, remote);
        SET_BITS(slab->free[word], remote);
        uint64_t sampled = remote & LOAD(slab->sampled[word]);
        for (; sampled; sampled &= sampled - 1)
            pfa_header_vacate(slab, word * CHUNKS_PER_WORD + lowest_bit(sampled));
    }
}
