/* Reads the headers of one slab: first its rows, then their groups, each level in one batch. */
#include "profile/inspect/census/steps.h"

#include <string.h>

/* The sizes are the target's. */
struct header_reading {
    size_t row_size, group_size;
    unsigned group_shift; /* a group has the headers of 2 to this power of chunks */
    char *rows, *earlier, *later;
    struct piece *pieces;
};

struct header_reading *pfa_header_reading_new(struct census *census)
{
    const struct target *target = census->target;
    struct arena *arena = &census->arena;
    struct header_reading *reading = ARENA_NEW(arena, struct header_reading, 1);
    if (!reading)
        return NULL;
    reading->row_size = described(target, FACT_HEADER_ROW);
    reading->group_size = described(target, FACT_HEADER_GROUP);
    reading->group_shift =
        highest_bit(described(target, FACT_HEADER_GROUP_HEADERS) / described(target, FACT_HEADER));
    size_t chunks = align_up(pfa_largest_capacity(target), WORD_BITS);
    size_t groups = chunks >> reading->group_shift;
    reading->rows = pfa_arena_allocate(arena, chunks / WORD_BITS, reading->row_size);
    reading->earlier = pfa_arena_allocate(arena, groups, reading->group_size);
    reading->later = pfa_arena_allocate(arena, groups, reading->group_size);
    reading->pieces = ARENA_NEW(arena, struct piece, 2 * groups);
    return arena->has_failed ? NULL : reading;
}

static size_t add_piece(struct header_reading *reading, size_t count, struct piece piece)
{
    if (piece.address == 0) {
        memset(piece.buffer, 0, piece.size);
        return count;
    }
    reading->pieces[count] = piece;
    return count + 1;
}

/* A pool's cache hands out neighbours from the top down, and a target reads rising ones as one. */
static void turn_falling_runs(struct piece *pieces, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1;
             end < count && pieces[end].address + pieces[end].size == pieces[end - 1].address;)
            end++;
        for (size_t low = first, high = end - 1; low < high; low++, high--) {
            struct piece piece = pieces[low];
            pieces[low] = pieces[high];
            pieces[high] = piece;
        }
    }
}

static size_t add_groups(const struct target *target, struct header_reading *reading,
                         const struct census_slab *slab)
{
    size_t count = 0, shift = reading->group_shift;
    for (size_t i = 0; (i = bitmap_find(slab->sampled, i, slab->capacity, true)) < slab->capacity;
         i = ((i >> shift) + 1) << shift) {
        uint64_t group = word_of(target, reading->rows + i / WORD_BITS * reading->row_size,
                                 FACT_HEADER_ROW_GROUPS, i % WORD_BITS >> shift);
        count =
            add_piece(reading, count,
                      (struct piece){ group, reading->later + (i >> shift) * reading->group_size,
                                      reading->group_size });
    }
    turn_falling_runs(reading->pieces, count);
    return count;
}

/* Has each piece read into `earlier` first. Returns the new count. */
static size_t read_twice(struct header_reading *reading, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct piece *piece = &reading->pieces[i];
        piece[count] = *piece;
        piece->buffer = reading->earlier + ((char *)piece->buffer - reading->later);
    }
    return 2 * count;
}

static struct sample sample_of(const struct target *target, const char *header)
{
    struct sample sample = {
        .account = (void *)field_of(target, header, FACT_HEADER_ACCOUNT),
        .stack_id = (uint32_t)field_of(target, header, FACT_HEADER_STACK_ID),
        .requested_size = field_of(target, header, FACT_HEADER_REQUESTED_SIZE),
        .birth = field_of(target, header, FACT_HEADER_BIRTH),
    };
    memcpy(&sample.weight, header + described_offset(target, FACT_HEADER_WEIGHT), sizeof(float));
    return sample;
}

void pfa_read_headers(struct census *census, struct header_reading *reading, const void *record,
                      const struct census_slab *slab, struct sample *samples)
{
    const struct target *target = census->target;
    size_t count = 0;
    for (size_t word = 0; word * WORD_BITS < slab->capacity; word++) {
        if (slab->sampled[word] != 0)
            count = add_piece(reading, count,
                              (struct piece){ word_of(target, record, FACT_SLAB_HEADER_TABLE, word),
                                              reading->rows + word * reading->row_size,
                                              reading->row_size });
    }
    pfa_read_pieces(census, reading->pieces, count);

    bool is_still = target->kind == TARGET_CORE;
    count = add_groups(target, reading, slab);
    pfa_read_pieces(census, reading->pieces, is_still ? count : read_twice(reading, count));

    const char *earlier = is_still ? reading->later : reading->earlier;
    size_t shift = reading->group_shift;
    for (size_t first = 0; first < slab->capacity; first += WORD_BITS) {
        for (uint64_t bits = slab->sampled[first / WORD_BITS]; bits != 0; bits &= bits - 1) {
            size_t i = first + lowest_bit(bits);
            size_t at = (i >> shift) * reading->group_size +
                        described_offset(target, FACT_HEADER_GROUP_HEADERS) +
                        (i - (i >> shift << shift)) * described(target, FACT_HEADER);
            samples[i] = sample_of(target, reading->later + at);
            if (field_of(target, earlier + at, FACT_HEADER_BIRTH) != samples[i].birth)
                samples[i].birth = 0;
        }
    }
}
