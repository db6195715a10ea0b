/* Finds a slab for a rack that has no room left in a class. */
#pragma once

#include "alloc/heap/rack.h"

/* The slab that a rack is drawing from stays with it, or two racks would pass one back and forth.
 */
enum { SLABS_NOT_SHARED = 1 };

/* For each small class, a bit for each rack that may have a slab to spare. */
extern INTERNAL _Atomic uint64_t pfa_racks_with_surplus[SMALL_CLASSES];

static inline void supply_note_surplus(const struct rack *rack, unsigned size_class)
{
    uint64_t bit = (uint64_t)1 << rack_number(rack);
    if (!(LOAD(pfa_racks_with_surplus[size_class]) & bit))
        pfa_racks_with_surplus[size_class] |= bit;
}

/* A slab of this rack that is away and has free chunks, or NULL. Call it under the rack's lock,
 * which it may drop for a time. */
struct slab *pfa_supply_slab(struct rack *rack, unsigned size_class);
