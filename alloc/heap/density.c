/* Scores a class by the pages that the program has written. */
#include "alloc/heap/density.h"

#include "alloc/base/os.h"
#include "alloc/base/sparse.h"

#include <errno.h>

enum {
    PAGES_LOOKED_AT = 4,
    WORDS_LOOKED_AT = 8,
    COST_OF_MISS = 12,
    TRUSTED_SCORE = 64,
    HIGHEST_SCORE = TRUSTED_SCORE + 2 * COST_OF_MISS,
};

/* Sandboxes allow no call that tells what is resident, but a word that is not 0 has been written.
 * The kernel reads it, since the program may have protected the page. None is a chunk's key. */
static bool looks_written(uintptr_t page)
{
    for (size_t offset = 2 * sizeof(uint64_t); offset < SMALLEST_PAGE;
         offset += SMALLEST_PAGE / WORDS_LOOKED_AT + sizeof(uint64_t)) {
        if (pfa_os_compare_word(page + offset, 0) == EAGAIN)
            return true;
    }
    return false;
}

struct density pfa_density_look(struct density density, const struct size_class *class)
{
    size_t pages = (size_t) class->capacity * class->chunk_size / SMALLEST_PAGE;
    uint64_t random = density.last_slab;
    for (int i = 0; i < PAGES_LOOKED_AT && density.last_slab != 0; i++) {
        random = hash_word(random ^ random >> 29);
        bool is_written = looks_written((random >> 32) % pages * SMALLEST_PAGE - density.last_slab);
        density.score = (uint8_t)(is_written ? LESSER(density.score + 1, HIGHEST_SCORE)
                                             : GREATER(density.score - COST_OF_MISS, 0));
        if (density.score == 0)
            break;
    }
    density.last_slab = 0;
    return density;
}

bool pfa_density_is_proven(struct density density, const struct size_class *class)
{
    return class->chunk_size <= LARGEST_DENSE_BLOCK || density.score >= TRUSTED_SCORE;
}
