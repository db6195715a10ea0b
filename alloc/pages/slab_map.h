/* Finds the slab that an address belongs to. Any address is safe to look up. */
#pragma once

#include "alloc/size_class.h"

/* Linux hands out no address above 2^48 unless it is asked to. A leaf covers 4 GiB. */
enum { LEAF_SHIFT = 32, LEAF_COUNT = 1 << 16 };

typedef struct slab *_Atomic slab_map_entry;

/* Leaves are never freed. An entry is written by whoever holds its unit. */
extern INTERNAL slab_map_entry *_Atomic pfa_slab_map[LEAF_COUNT];

/* NULL if there is none. Of a large chunk, only the first unit is entered. */
FAST_PATH struct slab *slab_of(const void *address)
{
    /* Relaxed, because whoever holds a chunk has already synchronised with its allocation. */
    slab_map_entry *leaf = LOAD(pfa_slab_map[(uint16_t)((uintptr_t)address >> LEAF_SHIFT)]);
    return leaf ? LOAD(leaf[(uint32_t)(uintptr_t)address >> UNIT_SHIFT]) : NULL;
}

/* Makes the leaves for a range, after which setting its entries cannot fail. */
bool pfa_slab_map_prepare(const char *start, size_t size);

void pfa_slab_map_set(const char *start, size_t units, struct slab *slab);
