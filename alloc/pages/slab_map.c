/* A two-level radix tree from units to slabs. */
#include "alloc/pages/slab_map.h"

#include "alloc/metadata.h"

slab_map_entry *_Atomic pfa_slab_map[LEAF_COUNT];

bool pfa_slab_map_prepare(const char *start, size_t size)
{
    size_t last = ((uintptr_t)start + size - 1) >> LEAF_SHIFT;
    for (size_t index = (uintptr_t)start >> LEAF_SHIFT; index <= last; index++) {
        if (index >= LEAF_COUNT)
            return false;
        if (pfa_slab_map[index])
            continue;
        slab_map_entry *absent = NULL;
        slab_map_entry *leaf =
            pfa_metadata_allocate(sizeof *leaf << (LEAF_SHIFT - UNIT_SHIFT), CACHE_LINE);
        if (!leaf)
            return false;
        /* Losing this race wastes only untouched address space. */
        atomic_compare_exchange_strong(&pfa_slab_map[index], &absent, leaf);
    }
    return true;
}

void pfa_slab_map_set(const char *start, size_t units, struct slab *slab)
{
    for (uintptr_t unit = (uintptr_t)start; units != 0; units--, unit += UNIT_SIZE)
        STORE(LOAD(pfa_slab_map[unit >> LEAF_SHIFT])[(uint32_t)unit >> UNIT_SHIFT], slab);
}
