/* Gives huge pages to chunks that span several pages, while the program is seen to fill them.
 * Under a huge page, whatever it does not touch is resident all the same.
 *
 * New memory comes in series: the slabs of one class in one rack, and all large chunks together,
 * since their sizes seldom repeat. When a series needs more, a few pages of its last span are drawn
 * at random. If all have been written, that span counts as filled, and the next may have huge
 * pages.
 *
 * They are lent from one credit, of at most 4 MiB. A chunk of 3 MiB takes 3, and one of 9 MiB
 * takes all 4, for its start. A span that is then found filled pays its loan back, and all filled
 * memory adds an eleventh of its size. So the wasted pages stay within 4 MiB and a tenth of those
 * that are written. */
#pragma once

#include "alloc/pages/spans.h"

/* Huge pages begin after so much has been filled, so that small programs do not pay for the unused
 * end of one. */
#define HUGE_PAGE_THRESHOLD (1 * MIB)

/* What is known of one series. Any thread writes it. A lost update is harmless, since the credit
 * bounds the waste. */
struct density {
    _Atomic uint64_t last_span;
    _Atomic uint32_t filled_pages; /* of the latest spans that were all filled */
    /* Loans longer than a slab that were not paid back. They are never forgotten, or a service
     * whose temporaries earn the credit back would waste it again all month. */
    _Atomic uint32_t disappointments;
};

/* For a span that pfa_span_reuse could not serve, and of which the program may write `size` bytes.
 * It gets huge pages once the series has filled `proof` bytes in a row, or four times as many after
 * each disappointment. */
struct span pfa_density_take_span(struct density *series, struct span_need need, size_t size,
                                  size_t proof);

/* Before a span is given back: once it is purged, it looks as if it had never been written. */
void pfa_density_note_end(struct density *series, const char *start);

/* For new memory that is dense by construction, as a slab of chunks up to a page is. */
void pfa_density_note_filled(size_t bytes);
