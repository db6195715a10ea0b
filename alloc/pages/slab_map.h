/* Finds the slab that an address belongs to. Any address is safe to look up, and all cost the same.
 *
 * A leaf describes 64 MiB of addresses, unit by unit. A table of 128 KiB finds the leaf. Leaves
 * that are a multiple of 1 TiB apart share a slot of it, where they form a chain, newest first. */
#pragma once

#include "alloc/base/base.h"

enum {
    LEAF_SHIFT = 26,
    LEAF_UNITS = 1 << (LEAF_SHIFT - UNIT_SHIFT),
    LEAF_SLOTS = 1 << 14,
    /* A unit has 32 granules, so that one word has a bit for each. */
    GRANULE_SHIFT = UNIT_SHIFT - 5,
    GRANULE_SIZE = 1 << GRANULE_SHIFT,
};

/* All that free needs to know of a unit. Written by whoever may write its slab's bitmaps. Of a
 * large chunk, only the first unit is entered. Loads are relaxed, because whoever holds a chunk has
 * already synchronised with its allocation. */
struct unit_entry {
    _Atomic uintptr_t slab_start;
    _Atomic uint32_t tlab_offset; /* where a heap has its tlab for the unit's chunks, or 0 */
    /* The granules in which a chunk starts whose free must look at the slab. slab/slab.h says why.
     */
    _Atomic uint32_t diverted;
};

/* Never freed. */
struct leaf {
    struct unit_entry entries[LEAF_UNITS];
    struct slab *_Atomic slabs[LEAF_UNITS];
    uintptr_t number; /* its first address, shifted */
    struct leaf *next;
};

extern INTERNAL struct leaf *_Atomic pfa_leaves[LEAF_SLOTS];

/* NULL, the address's leaf, or another that shares its slot. Pairs with the store that added it. */
FAST_PATH struct leaf *likely_leaf(const void *address)
{
    return LOAD_ACQUIRE(pfa_leaves[((uintptr_t)address >> LEAF_SHIFT) % LEAF_SLOTS]);
}

FAST_PATH struct leaf *leaf_of(const void *address)
{
    struct leaf *leaf = likely_leaf(address);
    while (leaf && UNLIKELY(leaf->number != (uintptr_t)address >> LEAF_SHIFT))
        leaf = leaf->next;
    return leaf;
}

FAST_PATH size_t unit_in_leaf(const void *address)
{
    return ((uintptr_t)address >> UNIT_SHIFT) % LEAF_UNITS;
}

/* For an address that the map has room for. */
FAST_PATH struct unit_entry *entry_of(const void *address)
{
    struct leaf *leaf = leaf_of(address);
    ASSUME(leaf != NULL);
    return &leaf->entries[unit_in_leaf(address)];
}

/* NULL if there is none. */
FAST_PATH struct slab *slab_of(const void *address)
{
    const struct leaf *leaf = leaf_of(address);
    return LIKELY(leaf) ? LOAD(leaf->slabs[unit_in_leaf(address)]) : NULL;
}

FAST_PATH uint32_t granule_bit(const void *address)
{
    return (uint32_t)1 << ((uintptr_t)address >> GRANULE_SHIFT) % 32;
}

/* For some granules of the address's unit. Other threads read the line, so it is written only if it
 * changes. */
static inline void set_diverted(const void *address, uint32_t granules, bool is_diverted)
{
    struct unit_entry *entry = entry_of(address);
    uint32_t old = LOAD(entry->diverted), diverted = is_diverted ? old | granules : old & ~granules;
    if (diverted != old)
        STORE(entry->diverted, diverted);
}

/* Makes room for a range, after which setting its entries cannot fail. */
bool pfa_slab_map_prepare(const char *start, size_t size);

/* Enters a slab's units with every granule diverted; or, with a NULL slab, takes them out. */
void pfa_slab_map_set(const char *start, size_t units, struct slab *slab, size_t tlab_offset);

/* For a mapping that the kernel is about to move: room for one unit wherever it lands, or NULL.
 * The second function uses the room or keeps it for the next move. */
struct leaf *pfa_slab_map_reserve(void);
void pfa_slab_map_prepare_with(struct leaf *reserved, const char *start);
