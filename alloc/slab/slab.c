/* Makes and unmakes slabs. */
#include "alloc/slab/slab.h"

#include "alloc/pages/release.h"
#include "alloc/slab/chunk_header.h"
#include "alloc/slab/keys.h"

struct pool pfa_slab_pool = { .record_size = sizeof(struct slab),
                              .link_offset = offsetof(struct slab, next),
                              .returns_memory = true };
RANK_LOCK(pfa_slab_pool.lock, RANK_POOL);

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
    return slab_is_large(slab) ? 1 : slab_class(slab)->units;
}

static size_t tlab_offset_of(const struct slab *slab)
{
    unsigned size_class = LOAD(slab->size_class);
    return size_class != NO_CLASS ? TLAB_OFFSET(size_class) : 0;
}

/* Every release here pairs with the walker's acquire. */
struct slab *pfa_slab_create(const struct span *span, size_t lead, size_t chunk_size,
                             unsigned size_class, unsigned rack)
{
    struct slab *slab = pfa_pool_take(&pfa_slab_pool);
    if (!slab)
        return NULL;
    bool is_small = size_class < SMALL_CLASSES;
    char *start = span->start + lead;
    STORE_RELEASE(slab->segment, span->segment);
    STORE_RELEASE(slab->start, start);
    STORE_RELEASE(slab->chunk_size, chunk_size);
    STORE_RELEASE(slab->size_class, (uint8_t)size_class);
    STORE(slab->reciprocal, is_small ? UINT64_MAX / chunk_size + 1 : 0);
    STORE(slab->rack, (uint8_t)rack);
    slab->state = SLAB_AWAY;
    slab->used = 0;
    slab->wake_at = -1;
    slab->is_watched = false;
    slab->blank_pages = is_small ? pages_over(0, slab_bytes(slab)) : 0;
    slab->gone_pages = slab->blank_pages;
    if (is_small && span->dirty_from < span->dirty_to)
        slab->gone_pages &= ~pages_over(span->dirty_from, span->dirty_to);
    for (size_t word = 0; word < words_in_reach(slab); word++) {
        /* Indexes past the last chunk pose as marked: never handed out, and refused by free. */
        size_t chunks = capacity_of(slab) - word * CHUNKS_PER_WORD;
        STORE_RELEASE(slab->free[word], UINT64_MAX);
        STORE_RELEASE(slab->sampled[word], chunks < CHUNKS_PER_WORD ? UINT64_MAX << chunks : 0);
    }
    if (!is_small)
        STORE(slab->grown.first_birth, 0);
    STORE_RELEASE(slab->generation, next_generation(LOAD(slab->generation)));
    pfa_slab_map_set(start, entered_units(slab), slab, tlab_offset_of(slab));
    return slab;
}

void pfa_slab_enter_large(struct slab *slab)
{
    pfa_slab_map_set(LOAD(slab->start), 1, slab, tlab_offset_of(slab));
    pfa_slab_redivert(slab, 0);
}

static bool granule_has_mark(const struct slab *slab, size_t offset)
{
    size_t granule = align_down(offset, GRANULE_SIZE);
    size_t from = chunks_below(slab, granule);
    size_t to = LESSER(chunks_below(slab, granule + GRANULE_SIZE), slab_class(slab)->capacity);
    /* A word's 64 chunks fill whole granules, so a granule's chunks share a word. */
    return LOAD(slab->sampled[from / CHUNKS_PER_WORD]) & bitmap_span(from, to);
}

void pfa_slab_redivert(const struct slab *slab, size_t index)
{
    size_t offset = index * slab_chunk_size(slab);
    const char *chunk = LOAD(slab->start) + offset;
    bool is_diverted = slab_is_large(slab) ? is_marked_or_free(slab, 0) || slab->is_watched ||
                                                 LOAD(slab->grown.first_birth) != 0
                                           : granule_has_mark(slab, offset);
    set_diverted(chunk, granule_bit(chunk), is_diverted);
}

void pfa_slab_forget(struct slab *slab)
{
    pfa_slab_map_set(slab->start, entered_units(slab), NULL, 0);
    STORE_RELEASE(slab->generation, LOAD(slab->generation) + 1);
    pfa_header_table_free(slab, words_in_reach(slab));
    pfa_pool_give(&pfa_slab_pool, slab);
}

void pfa_slab_destroy(struct slab *slab)
{
    char *span = slab_span(slab);
    size_t bytes = slab_bytes(slab);
    struct segment *segment = slab->segment;
    if (!slab_is_large(slab))
        pfa_keys_wipe(slab, pages_over(0, bytes) & ~slab->blank_pages);
    pfa_slab_forget(slab);
    if (segment)
        pfa_span_give(segment, span, bytes / UNIT_SIZE);
    else
        pfa_release_mapping(span, bytes);
}
