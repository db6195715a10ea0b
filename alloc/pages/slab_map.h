/* Finds the slab that an address belongs to. Any address is safe to look up.
 *
 * The kernel places mappings near each other, so a flat table around the first one finds most in
 * a single load. A tree covers the rest. */
#pragma once

#include "alloc/pages/unit.h"

/* 8 GiB of addresses, for 5 MiB of table that costs nothing until it is touched. */
enum { WINDOW_UNITS = 1 << 19 };

/* Written by whoever holds its unit. Of a large chunk, only the first unit is entered. Loads are
 * relaxed, because whoever holds a chunk has already synchronised with its allocation. */
typedef struct slab *_Atomic slab_map_entry;

/* In one struct, so that free needs one address for both tables. */
extern INTERNAL struct slab_window {
    /* Where a heap has its tlab for the unit's chunks, or 0 if they are not small. With this, free
     * need not wait for the descriptor to know where the chunk goes. */
    _Atomic uint16_t tlab_offsets[WINDOW_UNITS];
    slab_map_entry slabs[WINDOW_UNITS];
} pfa_window;

/* The window's start, negated so that a scan for leaks does not take it for a pointer into a large
 * heap. It is set once. */
extern INTERNAL struct quiet_word pfa_window_bias;

FAST_PATH size_t window_unit(const void *address)
{
    return ((uintptr_t)address + LOAD(pfa_window_bias.value)) >> UNIT_SHIFT;
}

/* NULL if there is none, or if the unit is outside the window. */
FAST_PATH struct slab *slab_in_window(size_t unit)
{
    return LIKELY(unit < WINDOW_UNITS) ? LOAD(pfa_window.slabs[unit]) : NULL;
}

struct slab *pfa_slab_in_tree(const void *address);

/* NULL if there is none. */
FAST_PATH struct slab *slab_of(const void *address)
{
    struct slab *slab = slab_in_window(window_unit(address));
    return LIKELY(slab) ? slab : pfa_slab_in_tree(address);
}

/* Places the window around a mapping unless it has its place, and returns its bias. */
uintptr_t pfa_slab_map_place(const void *mapping);

/* Makes room for a range, after which setting its entries cannot fail. */
bool pfa_slab_map_prepare(const char *start, size_t size);

void pfa_slab_map_set(const char *start, size_t units, struct slab *slab, size_t tlab_offset);

/* For a mapping that the kernel is about to move: room for one unit wherever it lands, or NULL.
 * The second function uses the room or keeps it for the next move. */
void *pfa_slab_map_reserve(void);
void pfa_slab_map_prepare_with(void *reserved, const char *start);
