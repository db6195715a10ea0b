/* The header table: a row for each bitmap word, and in it a group for every four chunks. */
#include "alloc/slab/chunk_header.h"

struct pool pfa_header_row_pool = { .record_size = sizeof(struct header_row),
                                    .alignment = LINE_PAIR,
                                    .returns_memory = true };
RANK_LOCK(pfa_header_row_pool.lock, RANK_POOL);
struct pool pfa_header_group_pool = { .record_size = sizeof(struct header_group),
                                      .alignment = LINE_PAIR,
                                      .returns_memory = true };
RANK_LOCK(pfa_header_group_pool.lock, RANK_POOL);

static size_t group_of(size_t index)
{
    return index / HEADERS_PER_GROUP % GROUPS_PER_ROW;
}

struct chunk_header *pfa_header_find(const struct slab *slab, size_t index)
{
    /* These pair with the releases in header_make. */
    struct header_row *row = LOAD_ACQUIRE(slab->header_table[index / CHUNKS_PER_WORD]);
    struct header_group *group = row ? LOAD_ACQUIRE(row->groups[group_of(index)]) : NULL;
    return group ? &group->headers[index % HEADERS_PER_GROUP] : NULL;
}

static struct chunk_header *header_make(struct spare_headers *spares, struct slab *slab,
                                        size_t index)
{
    struct header_row *row = LOAD(slab->header_table[index / CHUNKS_PER_WORD]);
    if (!row) {
        row = pfa_pool_take_cached(&pfa_header_row_pool, &spares->rows);
        if (!row)
            return NULL;
        STORE(row->groups[0], NULL); /* A page that could not be purged still has its links. */
        STORE_RELEASE(slab->header_table[index / CHUNKS_PER_WORD], row);
    }
    struct header_group *group = LOAD(row->groups[group_of(index)]);
    if (!group) {
        group = pfa_pool_take_cached(&pfa_header_group_pool, &spares->groups);
        if (!group)
            return NULL;
        for (size_t i = 0; i < HEADERS_PER_GROUP; i++)
            STORE_RELEASE(group->headers[i].stack_id, 0);
        STORE_RELEASE(row->groups[group_of(index)], group);
    }
    /* It arrives while the stack is being captured. */
    __builtin_prefetch(&group->headers[index % HEADERS_PER_GROUP]);
    return &group->headers[index % HEADERS_PER_GROUP];
}

struct chunk_header *pfa_header_mark(struct spare_headers *spares, struct slab *slab, size_t index)
{
    size_t word = index / CHUNKS_PER_WORD;
    SET_BITS(slab->sampled[word], chunk_bit(index));
    SET_BITS(slab->free[word], chunk_bit(index));
    const char *chunk = LOAD(slab->start) + index * slab_chunk_size(slab);
    set_diverted(chunk, granule_bit(chunk), true);
    return header_make(spares, slab, index);
}

float pfa_header_retire(struct slab *slab, size_t index, void *chunk, size_t usable_size,
                        const char *operation)
{
    struct chunk_header *header = pfa_header_find(slab, index);
    struct sample sample = header ? header_copy(header) : (struct sample){ 0 };
    /* An exchange, so that of two racing frees only one succeeds. */
    if (UNLIKELY(sample.birth == 0 || atomic_exchange(&header->birth, 0) == 0))
        pfa_profiler_report_misuse(operation, chunk, MISUSE_UNKNOWN);
    pfa_profiler_sample_freed(chunk, usable_size, &sample);
    return sample.weight;
}

static bool is_empty(const struct header_row *row)
{
    uintptr_t any = 0;
    for (size_t i = 0; i < GROUPS_PER_ROW; i++)
        any |= (uintptr_t)LOAD(row->groups[i]);
    return any == 0;
}

void pfa_header_unmark_as_free(struct spare_headers *spares, struct slab *slab, size_t index)
{
    size_t word = index / CHUNKS_PER_WORD;
    CLEAR_BITS(slab->sampled[word], chunk_bit(index));
    pfa_slab_redivert(slab, index);

    struct header_row *row = LOAD(slab->header_table[word]);
    struct header_group *group = row ? LOAD(row->groups[group_of(index)]) : NULL;
    uint64_t neighbours = (((uint64_t)1 << HEADERS_PER_GROUP) - 1)
                          << group_of(index) * HEADERS_PER_GROUP;
    /* Where every chunk is sampled the group is soon needed again, and until then it can name the
     * stack of a chunk that is freed twice. */
    if (!group || (LOAD(slab->sampled[word]) & neighbours) ||
        LOAD(group->headers[index % HEADERS_PER_GROUP].weight) == 1)
        return;
    STORE(row->groups[group_of(index)], NULL);
    bool frees_row = is_empty(row);
    if (frees_row)
        STORE(slab->header_table[word], NULL);
    /* Pairs with the walker's acquire. */
    STORE_RELEASE(slab->generation, LOAD(slab->generation) + 2);
    pfa_pool_give_cached(&pfa_header_group_pool, &spares->groups, group);
    if (frees_row)
        pfa_pool_give_cached(&pfa_header_row_pool, &spares->rows, row);
}

void pfa_header_unmark(struct spare_headers *spares, struct slab *slab, size_t index)
{
    CLEAR_BITS(slab->free[index / CHUNKS_PER_WORD], chunk_bit(index));
    pfa_header_unmark_as_free(spares, slab, index);
}

void pfa_header_table_prefetch(const struct slab *slab)
{
    for (size_t word = 0; word < WORDS_PER_SLAB; word++) {
        const struct header_row *row = LOAD_ACQUIRE(slab->header_table[word]);
        for (size_t i = 0; row && i < GROUPS_PER_ROW; i++) {
            uintptr_t group = (uintptr_t)LOAD(row->groups[i]);
            for (size_t at = 0; group && at < sizeof(struct header_group); at += CACHE_LINE)
                __builtin_prefetch((const void *)(group + at));
        }
    }
}

void pfa_header_table_free(struct slab *slab, size_t words)
{
    struct pool_cache rows = { 0 }, groups = { 0 };
    for (size_t word = 0; word < words; word++) {
        struct header_row *row = LOAD(slab->header_table[word]);
        if (!row)
            continue;
        /* These pair with the walker's acquire. */
        STORE_RELEASE(slab->header_table[word], NULL);
        for (size_t i = 0; i < GROUPS_PER_ROW; i++) {
            struct header_group *group = LOAD(row->groups[i]);
            STORE_RELEASE(row->groups[i], NULL);
            if (group)
                pfa_pool_give_cached(&pfa_header_group_pool, &groups, group);
        }
        pfa_pool_give_cached(&pfa_header_row_pool, &rows, row);
    }
    pfa_pool_flush(&pfa_header_group_pool, &groups);
    pfa_pool_flush(&pfa_header_row_pool, &rows);
}
