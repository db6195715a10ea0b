/* Builds the tables that lead from addresses to chunks' numbers, and back. */
#include "profile/command/scan/graph/chunks.h"

#include "profile/command/scan/resources.h"

#include <stdlib.h>

enum {
    LEAF_COUNT = 1 << (ADDRESS_BITS - INDEX_LEAF_SHIFT),
    STEPS_PER_LEAF = 1 << (INDEX_LEAF_SHIFT - INDEX_STEP_SHIFT),
};

/* Leaves numbers for the roots. */
#define MOST_CHUNKS (UINT32_MAX / 2)

void add_slab(struct chunks *chunks, uint64_t start, uint64_t chunk_size, size_t capacity,
              const uint64_t *live)
{
    if (bitmap_count(live, 0, capacity) == 0 || chunk_size == 0)
        return;
    *APPEND(chunks->slabs, chunks->slab_count) =
        (struct indexed_slab){ .start = start,
                               .end = start + saturating_product(capacity, chunk_size),
                               .reciprocal = capacity > 1 ? UINT64_MAX / chunk_size + 1 : 0,
                               .chunk_size = chunk_size,
                               .first_word = chunks->word_count,
                               .first_free = (uint32_t)bitmap_find(live, 0, capacity, false) };
    for (size_t first = 0; first < capacity; first += WORD_BITS)
        APPEND(chunks->words, chunks->word_count)->bits =
            live[first / WORD_BITS] & bitmap_span(first, capacity);
}

static int compare_starts(const void *first, const void *second)
{
    const struct indexed_slab *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static void enter_steps(struct chunks *chunks)
{
    chunks->leaves = NEW_ARRAY(uint32_t *, LEAF_COUNT);
    uint64_t step = 0;
    for (uint32_t i = 0; i <= chunks->slab_count; i++) {
        const struct indexed_slab *slab = &chunks->slabs[i];
        /* The gap before it matters only in leaves that have a slab. */
        for (; step % STEPS_PER_LEAF != 0 && step < slab->start >> INDEX_STEP_SHIFT; step++)
            chunks->leaves[step / STEPS_PER_LEAF][step % STEPS_PER_LEAF] = i;
        if (i == chunks->slab_count)
            break;
        step = GREATER(step, align_down(slab->start >> INDEX_STEP_SHIFT, STEPS_PER_LEAF));
        for (; step <= slab->end >> INDEX_STEP_SHIFT; step++) {
            uint32_t **leaf = &chunks->leaves[step / STEPS_PER_LEAF];
            *leaf = *leaf ? *leaf : NEW_ARRAY(uint32_t, STEPS_PER_LEAF);
            (*leaf)[step % STEPS_PER_LEAF] = i;
        }
    }
}

/* While mremap moves or shrinks a huge chunk, its record still has the old place, which another
 * thread's chunk may have taken. As one chunk, neither can be taken for a leak. */
static void join_overlapping_chunks(struct chunks *chunks)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < chunks->slab_count; i++) {
        struct indexed_slab slab = chunks->slabs[i], *last = &chunks->slabs[kept - (kept != 0)];
        if (kept != 0 && slab.start < last->end && slab.reciprocal == 0 && last->reciprocal == 0) {
            last->end = GREATER(last->end, slab.end);
            last->chunk_size = last->end - last->start;
        } else {
            chunks->slabs[kept++] = slab;
        }
    }
    chunks->slab_count = kept;
}

bool number_chunks(struct chunks *chunks)
{
    /* A search may stop at the first of these two, and looks one further. */
    chunks->slabs =
        grow_array(chunks->slabs, (size_t)chunks->slab_count + 2, sizeof *chunks->slabs);
    qsort(chunks->slabs, chunks->slab_count, sizeof *chunks->slabs, compare_starts);
    join_overlapping_chunks(chunks);
    uint32_t slab_count = chunks->slab_count, block_count = 0;
    chunks->slabs[slab_count] = chunks->slabs[slab_count + 1] =
        (struct indexed_slab){ .start = UINT64_MAX, .end = UINT64_MAX, .first_chunk = NO_NODE };
    for (uint32_t i = 0; i < slab_count; i++) {
        struct indexed_slab *slab = &chunks->slabs[i];
        if (slab->end <= slab->start || slab->end > slab[1].start || slab->end >> ADDRESS_BITS ||
            (slab->start | slab->chunk_size) % sizeof(uint64_t) != 0 || chunks->count > MOST_CHUNKS)
            return false;
        slab->first_chunk = chunks->count;
        struct live_word *word = &chunks->words[slab->first_word];
        for (size_t left = words_of_slab(slab); left != 0; left--, word++) {
            word->first_chunk = chunks->count;
            chunks->count += count_bits(word->bits);
        }
        chunks->bytes += (chunks->count - slab->first_chunk) * slab->chunk_size;
        while (block_count * WORD_BITS < chunks->count)
            *APPEND(chunks->slab_of_block, block_count) = i;
    }
    chunks->slabs[slab_count].first_chunk = chunks->count;
    if (slab_count != 0) {
        chunks->lowest = chunks->slabs[0].start;
        chunks->span = chunks->slabs[slab_count - 1].end + 1 - chunks->lowest;
    }
    enter_steps(chunks);
    return true;
}

void free_chunks(struct chunks *chunks)
{
    for (size_t i = 0; chunks->leaves && i < LEAF_COUNT; i++)
        free_array(chunks->leaves[i]);
    free_array(chunks->leaves);
    free_array(chunks->slab_of_block);
    free_array(chunks->words);
    free_array(chunks->slabs);
}

uint64_t address_of_chunk(const struct chunks *chunks, uint32_t chunk)
{
    const struct indexed_slab *slab = slab_of_chunk(chunks, chunk);
    const struct live_word *words = &chunks->words[slab->first_word];
    size_t word = 0;
    while (chunk >= words[word].first_chunk + count_bits(words[word].bits))
        word++;
    uint64_t bits = words[word].bits;
    for (uint32_t skipped = words[word].first_chunk; skipped < chunk; skipped++)
        bits &= bits - 1;
    return slab->start + (word * WORD_BITS + lowest_bit(bits)) * slab->chunk_size;
}
