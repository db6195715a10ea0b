/* Finds the slab that an address belongs to. Any address is safe to look up.
 *
 * The kernel places mappings near each other, so a flat table around the first one finds most in
 * a single load. A tree covers the rest. */
#pragma once

#include "alloc/pages/unit.h"

/* 8 GiB of addresses, for 4 MiB of table that costs nothing until it is touched. */
enum { WINDOW_UNITS = 1 << 19 };

/* Written by whoever holds its unit. Of a large chunk, only the first unit is entered. Loads are
 * relaxed, because whoever holds a chunk has already synchronised with its allocation. */
typedef struct slab *_Atomic slab_map_entry;

extern INTERNAL struct quiet_word pfa_window_start; /* set once */
extern INTERNAL slab_map_entry pfa_window[WINDOW_UNITS];

FAST_PATH size_t window_unit(const void *address)
{
    return ((uintptr_t)address - LOAD(pfa_window_start.value)) >> UNIT_SHIFT;
}

/* NULL if there is none, or if the unit is outside the window. */
FAST_PATH struct slab *slab_in_window(size_t unit)
{
    return LIKELY(unit < WINDOW_UNITS) ? LOAD(pfa_window[unit]) : NULL;
}

struct slab *pfa_slab_in_tree(const void *address);

/* NULL if there is none. */
FAST_PATH struct slab *slab_of(const void *address)
{
    struct slab *slab = slab_in_window(window_unit(address));
    return LIKELY(slab) ? slab : pfa_slab_in_tree(address);
}

/* Makes room for a range, after which setting its entries cannot fail. */
bool pfa_slab_map_prepare(const char *start, size_t size);

void pfa_slab_map_set(const char *start, size_t units, struct slab *slab);
