/* Gives huge pages to new memory while the program is seen to fill it. Under a huge page, whatever
 * it does not touch is resident all the same.
 *
 * New memory comes in series: the slabs of one class in one rack, and all large chunks together,
 * since their sizes seldom repeat. When a series needs more, its last span is judged. A slab of
 * chunks up to a page is filled once they are all out. Of any other span a few pages are drawn at
 * random, and all must have been written, at the first look or at a second. Filled pages are
 * evidence for the series, and each page of a span that was not filled cancels eight of them. With
 * enough, the next span may have huge pages.
 *
 * They are lent from one credit, of at most 5 MiB. A chunk of 3 MiB takes 3, and one of 9 MiB
 * takes two huge pages, for its start. A span that is then found filled pays its loan back, and all
 * filled memory adds an eleventh of its size. So the wasted pages stay within 5 MiB and a tenth of
 * those that are written, besides the unused end of the last huge page. */
#pragma once

#include "alloc/pages/spans.h"

/* What is known of one series. Any thread writes it. A lost update is harmless, since the credit
 * bounds the waste. */
struct density {
    /* A span that is not filled at the first look is doubted, and gets a second one when the next
     * is: a program may still be filling one block as it asks for another. */
    _Atomic uint64_t last_span, doubted_span;
    _Atomic uint32_t evidence; /* in pages */
    /* Loans longer than a slab that were not paid back. They are never forgotten, or a service
     * whose temporaries earn the credit back would waste it again all month. */
    _Atomic uint32_t disappointments;
};

/* For a span that pfa_span_reuse could not serve, and of which the program may write `size` bytes.
 * It needs evidence of half its size, up to 1 MiB, and four times as much after each
 * disappointment. */
struct span pfa_density_take_span(struct density *series, struct span_need need, size_t size);

/* Before a span is given back: once it is purged, it looks as if it had never been written. */
void pfa_density_note_end(struct density *series, const char *start);

/* Spares the look at a span that is known to be filled. */
void pfa_density_note_filled(struct density *series, const char *start);
