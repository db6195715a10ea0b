/* Looks at the pages that the program has written, and keeps the credit. */
#include "alloc/heap/density.h"

#include "alloc/slab/size_class.h"

#include <errno.h>

#define MOST_CREDIT (5 * MIB)
/* Huge pages begin after so much has been filled, so that small programs do not pay for the unused
 * end of one. */
#define FIRST_FILLED (1 * MIB)
#define ENOUGH_EVIDENCE (1 * MIB)
/* However long a series was filled, a MiB that is not ends its loans. */
#define SAVED_EVIDENCE (8 * MIB)

enum {
    PAGES_LOOKED_AT = 4,
    WORDS_LOOKED_AT = 16,
    FILLED_PER_CREDIT = 11,
    MOST_DISAPPOINTMENTS = 12,
    /* So a series that gets loans fills about as much as it takes to earn what it wastes. */
    EVIDENCE_PER_UNFILLED_PAGE = 8,
    MOST_EVIDENCE = 1 << 30,
};

/* One word, which a scan for leaks does not take for a pointer. */
union last_span {
    struct {
        uint64_t first_unit : 44, was_on_credit : 1, pages : 19;
    };
    uint64_t word;
};

static _Atomic size_t credit = MOST_CREDIT;
static _Atomic size_t filled_by_all; /* counted only up to FIRST_FILLED */

/* Sandboxes allow no call that tells what is resident, but a word that is not 0 has been written.
 * The kernel reads it, since the program may have protected the page. None is the key of a chunk
 * that spans several pages. */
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

static void settle(struct density *series, union last_span last, bool is_filled)
{
    size_t bytes = last.pages * SMALLEST_PAGE, evidence = LOAD(series->evidence);
    if (is_filled) {
        STORE(series->evidence, (uint32_t)LESSER(evidence + last.pages, MOST_EVIDENCE));
        credit += (last.was_on_credit ? bytes : 0) + bytes / FILLED_PER_CREDIT;
        if (LOAD(filled_by_all) < FIRST_FILLED)
            filled_by_all += bytes;
        return;
    }
    evidence = LESSER(evidence, SAVED_EVIDENCE / SMALLEST_PAGE);
    evidence -= LESSER(evidence, (size_t)last.pages * EVIDENCE_PER_UNFILLED_PAGE);
    STORE(series->evidence, (uint32_t)evidence);
    if (last.was_on_credit && bytes > LARGEST_SMALL_SLAB)
        STORE(series->disappointments,
              LESSER(LOAD(series->disappointments) + 1, MOST_DISAPPOINTMENTS));
}

static union last_span swap_span(_Atomic uint64_t *place, uint64_t word)
{
    return (union last_span){ .word = atomic_exchange(place, word) };
}

static void judge(struct density *series, union last_span span)
{
    if (span.pages != 0)
        settle(series, span, looks_filled(span));
}

static void judge_last_span(struct density *series)
{
    union last_span last = swap_span(&series->last_span, 0);
    if (last.pages != 0 && looks_filled(last))
        settle(series, last, true);
    else if (last.pages != 0)
        judge(series, swap_span(&series->doubted_span, last.word));
}

/* Takes the span from its place if it starts at `start`. Otherwise the result has no pages. */
static union last_span take_if_at(_Atomic uint64_t *place, const char *start)
{
    union last_span span = { .word = LOAD(*place) };
    bool is_taken = span.first_unit == (uintptr_t)start / UNIT_SIZE &&
                    atomic_compare_exchange_strong(place, &span.word, 0);
    return is_taken ? span : (union last_span){ .word = 0 };
}

void pfa_density_note_filled(struct density *series, const char *start)
{
    union last_span span = take_if_at(&series->last_span, start);
    if (span.pages != 0)
        settle(series, span, true);
}

void pfa_density_note_end(struct density *series, const char *start)
{
    judge(series, take_if_at(&series->last_span, start));
    judge(series, take_if_at(&series->doubted_span, start));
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

static bool has_evidence(struct density *series, size_t size)
{
    size_t needed = LESSER(size / 2, ENOUGH_EVIDENCE) / SMALLEST_PAGE
                    << 2 * LOAD(series->disappointments);
    return LOAD(series->evidence) >= needed && LOAD(filled_by_all) >= FIRST_FILLED;
}

struct span pfa_density_take_span(struct density *series, struct span_need need, size_t size)
{
    /* The gaps between aligned spans would be resident too. */
    if (!pfa_allows_huge_pages ||
        need.alignment * UNIT_SIZE > GREATER(pfa_os_page_size(), UNIT_SIZE))
        return pfa_span_take(need);
    judge_last_span(series);
    size_t lent = has_evidence(series, size) ? borrow(need.units * UNIT_SIZE) : 0;
    need.dense_units = lent / UNIT_SIZE;
    struct span span = pfa_span_take(need);
    /* Of a span without a loan, the start is all that a loan would have covered. */
    size_t pages = LESSER(size, lent != 0 ? lent : MOST_CREDIT) / SMALLEST_PAGE;
    union last_span last = { .first_unit = (uintptr_t)span.start / UNIT_SIZE & UINT64_MAX >> 20,
                             .was_on_credit = lent != 0,
                             .pages = pages & UINT32_MAX >> 13 };
    if (span.start && pages > 1)
        STORE(series->last_span, last.word);
    return span;
}
