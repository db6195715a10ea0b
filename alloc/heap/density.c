/* Looks at the pages that the program has written, and keeps the scores. */
#include "alloc/heap/density.h"

#include "alloc/base/os.h"
#include "alloc/base/sparse.h"
#include "alloc/pages/purge.h"

#include <errno.h>

enum {
    PAGES_LOOKED_AT = 4,
    WORDS_LOOKED_AT = 16,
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

static bool random_page_looks_written(uintptr_t start, size_t pages, uint64_t *random)
{
    *random = hash_word(*random ^ *random >> 29);
    return looks_written(start + (*random >> 32) % pages * SMALLEST_PAGE);
}

struct density pfa_density_look(struct density density, const struct size_class *class)
{
    size_t pages = (size_t) class->capacity * class->chunk_size / SMALLEST_PAGE;
    uint64_t random = density.last_slab;
    for (int i = 0; i < PAGES_LOOKED_AT && density.last_slab != 0; i++) {
        bool is_written = random_page_looks_written(0 - density.last_slab, pages, &random);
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

#define MOST_CREDIT (4 * MIB)
enum { FILLED_PER_CREDIT = 11, MOST_DISAPPOINTMENTS = 3 };

/* One word, which a scan for leaks does not take for a pointer. */
union last_chunk {
    struct {
        uint64_t first_unit : 44, was_on_credit : 1, pages : 19;
    };
    uint64_t word;
};

/* Any thread writes these. A lost update of the first three is harmless: `owed` bounds the waste.
 */
static _Atomic uint64_t last_chunk;
static _Atomic size_t filled_run; /* the bytes of the latest chunks that were all filled */
static _Atomic unsigned disappointments;
static _Atomic size_t owed;

static void judge_last_chunk(void)
{
    union last_chunk last = { .word = atomic_exchange(&last_chunk, 0) };
    if (last.pages == 0)
        return;
    uintptr_t past_lead = (uintptr_t)last.first_unit * UNIT_SIZE + LARGE_LEAD;
    uint64_t random = last.word;
    for (int i = 0; i < PAGES_LOOKED_AT; i++) {
        if (!random_page_looks_written(past_lead, last.pages - 1U, &random)) {
            STORE(filled_run, 0);
            unsigned count = LOAD(disappointments) + last.was_on_credit;
            STORE(disappointments, LESSER(count, MOST_DISAPPOINTMENTS));
            return;
        }
    }
    size_t filled = (size_t)last.pages * SMALLEST_PAGE;
    STORE(filled_run, LOAD(filled_run) + filled);
    size_t repaid = (last.was_on_credit ? filled : 0) + filled / FILLED_PER_CREDIT;
    for (size_t old = LOAD(owed);
         !atomic_compare_exchange_weak(&owed, &old, old - LESSER(old, repaid));)
        continue;
}

/* Returns how many of the bytes it got credit for. */
static size_t borrow(size_t bytes)
{
    if (LOAD(filled_run) < HUGE_PAGE_THRESHOLD << 2 * LOAD(disappointments))
        return 0;
    size_t left = MOST_CREDIT - LOAD(owed);
    bytes = bytes <= left ? bytes : align_down(left, HUGE_PAGE_SIZE);
    return reserve_within(&owed, bytes, MOST_CREDIT) ? bytes : 0;
}

struct span pfa_density_take_span(struct span_need need, size_t size)
{
    if (!pfa_allows_huge_pages)
        return pfa_span_take(need);
    judge_last_chunk();
    size_t borrowed = borrow(need.units * UNIT_SIZE);
    need.dense_units = borrowed / UNIT_SIZE;
    struct span span = pfa_span_take(need);
    size_t pages = LESSER(size, borrowed != 0 ? borrowed : MOST_CREDIT) / SMALLEST_PAGE;
    union last_chunk last = { .first_unit = (uintptr_t)span.start / UNIT_SIZE & UINT64_MAX >> 20,
                              .was_on_credit = borrowed != 0,
                              .pages = pages & UINT32_MAX >> 13 };
    /* Old bytes would pass for written. */
    if (span.start && span.dirty_from == span.dirty_to && pages > 1)
        STORE(last_chunk, last.word);
    return span;
}
