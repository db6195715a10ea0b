/* Places the window, and keeps the two-level tree for the units outside it. */
#include "alloc/pages/slab_map.h"

#include "alloc/base/metadata.h"

/* Linux hands out no address above 2^48 unless it is asked to. A leaf covers 4 GiB. */
enum { LEAF_SHIFT = 32, LEAF_COUNT = 1 << 16, LEAF_UNITS = 1 << (LEAF_SHIFT - UNIT_SHIFT) };

/* Mappings usually go downwards, so most of the window lies below the first. */
#define WINDOW_BELOW (WINDOW_UNITS / 8 * 7 * UNIT_SIZE)

struct quiet_word pfa_window_start;
SPARSE_TABLE slab_map_entry pfa_window[WINDOW_UNITS];
static SPARSE_TABLE slab_map_entry *_Atomic leaves[LEAF_COUNT]; /* never freed */

static slab_map_entry *tree_entry(const void *address)
{
    size_t index = (uintptr_t)address >> LEAF_SHIFT;
    slab_map_entry *leaf = index < LEAF_COUNT ? LOAD(leaves[index]) : NULL;
    return leaf ? &leaf[((uintptr_t)address >> UNIT_SHIFT) % LEAF_UNITS] : NULL;
}

struct slab *pfa_slab_in_tree(const void *address)
{
    slab_map_entry *entry = tree_entry(address);
    return entry ? LOAD(*entry) : NULL;
}

static bool make_leaf(size_t index)
{
    if (index >= LEAF_COUNT)
        return false;
    slab_map_entry *absent = NULL;
    /* Losing this race wastes only untouched address space. */
    if (!leaves[index])
        atomic_compare_exchange_strong(
            &leaves[index], &absent,
            pfa_metadata_allocate(LEAF_UNITS * sizeof *absent, CACHE_LINE));
    return leaves[index] != NULL;
}

bool pfa_slab_map_prepare(const char *start, size_t size)
{
    uintptr_t unset = 0;
    atomic_compare_exchange_strong(&pfa_window_start.value, &unset,
                                   GREATER((uintptr_t)start, WINDOW_BELOW + UNIT_SIZE) -
                                       WINDOW_BELOW);
    const char *last = start + size - 1;
    /* No range here is as long as a leaf. */
    return (window_unit(start) < WINDOW_UNITS && window_unit(last) < WINDOW_UNITS) ||
           (make_leaf((uintptr_t)start >> LEAF_SHIFT) && make_leaf((uintptr_t)last >> LEAF_SHIFT));
}

void pfa_slab_map_set(const char *start, size_t units, struct slab *slab)
{
    for (; units != 0; units--, start += UNIT_SIZE) {
        size_t unit = window_unit(start);
        STORE(*(unit < WINDOW_UNITS ? &pfa_window[unit] : tree_entry(start)), slab);
    }
}
