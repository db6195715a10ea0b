/* Finds out whether the program fills its chunks that span several pages. Only then may they have
 * huge pages, under which whatever it does not touch is resident all the same. The evidence is a
 * few pages of the last new memory, drawn at random and looked at when more is needed. */
#pragma once

#include "alloc/pages/spans.h"
#include "alloc/slab/size_class.h"

/* Huge pages begin after so much has been filled, so that small programs do not pay for the unused
 * end of one. */
#define HUGE_PAGE_THRESHOLD (1 * MIB)

/* ---- Slabs, by class ----
 * A page that was written scores 1, and one that was not costs 12. So the score climbs only if over
 * 92% are written, takes 16 slabs to be trusted, and is distrusted within one slab of a change. */

/* Under the lock of the rack that has it. */
struct density {
    uintptr_t last_slab; /* its start, negated lest a scan for leaks follow it; or 0 */
    uint8_t score;
};

/* Takes a copy, since it makes system calls, and returns the copy brought up to date. */
struct density pfa_density_look(struct density density, const struct size_class *class);

bool pfa_density_is_proven(struct density density, const struct size_class *class);

/* ---- Large chunks, all together, since their sizes seldom repeat ----
 * They get huge pages once 1 MiB of them has been filled in a row, or four times as much after each
 * disappointment. They draw on a credit of 4 MiB: a chunk of 3 MiB takes 3, and one of 9 MiB takes
 * all 4, for its start. It repays what it is then seen to have filled, and every filled chunk adds
 * an eleventh. So the wasted pages stay within 4 MiB and a tenth of those that are written. */

/* As pfa_span_take, for a chunk of which the program asked for `size` bytes. */
struct span pfa_density_take_span(struct span_need need, size_t size);
