/* Looks at the pages that the program has written, and keeps the credit. */
#include "alloc/heap/density.h"

#include "alloc/slab/size_class.h"

#include <errno.h>

#define MOST_CREDIT (4 * MIB)

enum {
    PAGES_LOOKED_AT = 4,
    WORDS_LOOKED_AT = 16,
    FILLED_PER_CREDIT = 11,
    MOST_DISAPPOINTMENTS = 12,
    MOST_FILLED_PAGES = 1 << 30,
};

/* One word, which a scan for leaks does not take for a pointer. */
union last_span {
    struct {
        uint64_t first_unit : 44, was_on_credit : 1, pages : 19;
    };
    uint64_t word;
};

static _Atomic size_t credit = MOST_CREDIT;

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

/* The first page is left out, since a large chunk starts somewhere in it. */
static bool looks_filled(union last_span span)
{
    uintptr_t past_lead = (uintptr_t)span.first_unit * UNIT_SIZE + LARGE_LEAD;
    uint64_t random = span.word;
    for (int i = 0; i < PAGES_LOOKED_AT; i++) {
        random = hash_word(random ^ random >> 29);
        if (!looks_written(past_lead + (random >> 32) % (span.pages - 1U) * SMALLEST_PAGE))
            return false;
    }
    return true;
}

void pfa_density_note_filled(size_t bytes)
{
    credit += bytes / FILLED_PER_CREDIT;
}

static void judge_last_span(struct density *series)
{
    union last_span last = { .word = atomic_exchange(&series->last_span, 0) };
    if (last.pages == 0)
        return;
    size_t bytes = last.pages * SMALLEST_PAGE;
    if (looks_filled(last)) {
        STORE(series->filled_pages,
              LESSER(LOAD(series->filled_pages) + last.pages, MOST_FILLED_PAGES));
        credit += (last.was_on_credit ? bytes : 0) + bytes / FILLED_PER_CREDIT;
        return;
    }
    STORE(series->filled_pages, 0);
    if (last.was_on_credit && bytes > LARGEST_SMALL_SLAB)
        STORE(series->disappointments,
              LESSER(LOAD(series->disappointments) + 1, MOST_DISAPPOINTMENTS));
}

void pfa_density_note_end(struct density *series, const char *start)
{
    union last_span last = { .word = LOAD(series->last_span) };
    if (last.first_unit == (uintptr_t)start / UNIT_SIZE)
        judge_last_span(series);
}

/* Returns how many of the bytes it got. */
static size_t borrow(size_t bytes)
{
    for (size_t old = LOAD(credit);;) {
        size_t left = LESSER(old, MOST_CREDIT);
        size_t lent = bytes <= left ? bytes : align_down(left, HUGE_PAGE_SIZE);
        if (atomic_compare_exchange_weak(&credit, &old, left - lent))
            return lent;
    }
}

struct span pfa_density_take_span(struct density *series, struct span_need need, size_t size,
                                  size_t proof)
{
    /* The gaps between aligned spans would be resident too. */
    if (!pfa_allows_huge_pages ||
        need.alignment * UNIT_SIZE > GREATER(pfa_os_page_size(), UNIT_SIZE))
        return pfa_span_take(need);
    judge_last_span(series);
    size_t needed_pages = (proof / SMALLEST_PAGE) << (2 * LOAD(series->disappointments));
    size_t lent = LOAD(series->filled_pages) >= needed_pages ? borrow(need.units * UNIT_SIZE) : 0;
    need.dense_units = lent / UNIT_SIZE;
    /* The unused end of a huge page merges with a freed neighbour into a dirty run, which only a
     * dense span may take. To pass it by would waste most of a huge page each time. */
    struct span span = need.dense_units == need.units ? pfa_span_reuse(need) : (struct span){ 0 };
    if (!span.start)
        span = pfa_span_take(need);
    /* Of a span without a loan, the start is all that a loan would have covered. */
    size_t pages = LESSER(size, lent != 0 ? lent : MOST_CREDIT) / SMALLEST_PAGE;
    union last_span last = { .first_unit = (uintptr_t)span.start / UNIT_SIZE & UINT64_MAX >> 20,
                             .was_on_credit = lent != 0,
                             .pages = pages & UINT32_MAX >> 13 };
    if (span.start && pages > 1)
        STORE(series->last_span, last.word);
    return span;
}
