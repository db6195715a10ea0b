/* Finds out whether the program fills its chunks of a class that spans several pages. Only then may
 * they have huge pages, under which whatever it does not touch is resident all the same.
 *
 * Each time that the class needs new memory, a few pages of its last new slab are drawn at random
 * and looked at. One that was written scores 1, and one that was not costs 12. So the score climbs
 * only if over 92% are written, takes 16 slabs to be trusted, and is distrusted within one slab of
 * a change. */
#pragma once

#include "alloc/slab/size_class.h"

/* Under the lock of the rack that has it. */
struct density {
    uintptr_t last_slab; /* its start, negated lest a scan for leaks follow it; or 0 */
    uint8_t score;
};

/* Takes a copy, since it makes system calls, and returns the copy brought up to date. */
struct density pfa_density_look(struct density density, const struct size_class *class);

bool pfa_density_is_proven(struct density density, const struct size_class *class);
