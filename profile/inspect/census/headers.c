/* Reads the headers of one slab: first its rows, then their groups, each level in one batch. */
#include "profile/inspect/census/steps.h"

#include <string.h>

enum { MOST_GROUPS = MOST_CHUNKS_PER_SLAB / HEADERS_PER_GROUP };

struct header_reading {
    struct header_row rows[WORDS_PER_SLAB];
    struct header_group earlier[MOST_GROUPS], later[MOST_GROUPS];
    struct piece pieces[2 * MOST_GROUPS];
};

struct header_reading *pfa_header_reading_new(struct arena *arena)
{
    return ARENA_NEW(arena, struct header_reading, 1);
}

static size_t add_piece(struct header_reading *reading, size_t count, const void *pointer,
                        void *buffer, size_t size)
{
    if (!pointer) {
        memset(buffer, 0, size);
        return count;
    }
    reading->pieces[count] = (struct piece){ (uintptr_t)pointer, buffer, size };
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

static size_t add_groups(struct header_reading *reading, size_t count, const uint64_t *marked,
                         struct header_group *copies)
{
    size_t first = count;
    for (size_t i = 0;
         (i = bitmap_find(marked, i, MOST_CHUNKS_PER_SLAB, true)) < MOST_CHUNKS_PER_SLAB;
         i = align_up(i + 1, HEADERS_PER_GROUP)) {
        size_t group = i / HEADERS_PER_GROUP;
        count = add_piece(reading, count,
                          LOAD(reading->rows[i / CHUNKS_PER_WORD].groups[group % GROUPS_PER_ROW]),
                          &copies[group], sizeof *copies);
    }
    turn_falling_runs(reading->pieces + first, count - first);
    return count;
}

void pfa_read_headers(struct census *census, struct header_reading *reading,
                      const struct slab *slab, const uint64_t *marked, struct sample *samples)
{
    size_t count = 0;
    for (size_t word = 0; word < WORDS_PER_SLAB; word++) {
        if (marked[word] != 0)
            count = add_piece(reading, count, LOAD(slab->header_table[word]), &reading->rows[word],
                              sizeof *reading->rows);
    }
    pfa_read_pieces(census, reading->pieces, count);

    bool is_still = census->target->kind == TARGET_CORE;
    count = add_groups(reading, is_still ? 0 : add_groups(reading, 0, marked, reading->earlier),
                       marked, reading->later);
    pfa_read_pieces(census, reading->pieces, count);

    for (size_t i = 0;
         (i = bitmap_find(marked, i, MOST_CHUNKS_PER_SLAB, true)) < MOST_CHUNKS_PER_SLAB; i++) {
        size_t group = i / HEADERS_PER_GROUP, place = i % HEADERS_PER_GROUP;
        samples[i] = header_copy(&reading->later[group].headers[place]);
        if (!is_still && LOAD(reading->earlier[group].headers[place].birth) != samples[i].birth)
            samples[i].birth = 0;
    }
}
