/* Places the window, and keeps the two-level tree for the units outside it. */
#include "alloc/pages/slab_map.h"

#include "alloc/base/metadata.h"
#include "alloc/base/os.h"

/* Linux hands out no address above 2^48 unless it is asked to. A leaf covers 4 GiB. */
enum { LEAF_SHIFT = 32, LEAF_COUNT = 1 << 16, LEAF_UNITS = 1 << (LEAF_SHIFT - UNIT_SHIFT) };

/* Mappings usually go downwards, so most of the window lies below the first. */
#define WINDOW_BELOW (WINDOW_UNITS / 8 * 7 * UNIT_SIZE)

struct quiet_word pfa_window_bias;
SPARSE_TABLE struct slab_window pfa_window;
static SPARSE_TABLE slab_map_entry *_Atomic leaves[LEAF_COUNT]; /* never freed */
static void *_Atomic spare_leaf;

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

void *pfa_slab_map_reserve(void)
{
    void *leaf = atomic_exchange(&spare_leaf, NULL);
    return leaf ? leaf : pfa_metadata_allocate(LEAF_UNITS * sizeof(slab_map_entry), CACHE_LINE);
}

static void install_leaf(void *leaf, size_t index)
{
    slab_map_entry *absent = NULL;
    /* A spare that this overwrites wastes only untouched address space. */
    if (!atomic_compare_exchange_strong(&leaves[index], &absent, leaf))
        spare_leaf = leaf;
}

void pfa_slab_map_prepare_with(void *reserved, const char *start)
{
    if (window_unit(start) < WINDOW_UNITS)
        spare_leaf = reserved;
    else
        install_leaf(reserved, (uintptr_t)start >> LEAF_SHIFT);
}

static bool make_leaf(size_t index)
{
    if (index < LEAF_COUNT && !leaves[index])
        install_leaf(pfa_slab_map_reserve(), index);
    return index < LEAF_COUNT && leaves[index];
}

/* Readers of a core find the slabs through their pool. */
static void leave_out_of_cores(void *table, size_t size)
{
    size_t page = pfa_os_page_size();
    uintptr_t start = align_up((uintptr_t)table, page);
    pfa_os_keep_in_cores((void *)start, align_down((uintptr_t)table + size, page) - start, false);
}

uintptr_t pfa_slab_map_place(const void *mapping)
{
    uintptr_t unset = 0;
    uintptr_t start =
        GREATER(align_down((uintptr_t)mapping, UNIT_SIZE), WINDOW_BELOW + UNIT_SIZE) - WINDOW_BELOW;
    if (atomic_compare_exchange_strong(&pfa_window_bias.value, &unset, -start)) {
        leave_out_of_cores(&pfa_window, sizeof pfa_window);
        leave_out_of_cores((void *)leaves, sizeof leaves);
    }
    return pfa_window_bias.value;
}

bool pfa_slab_map_prepare(const char *start, size_t size)
{
    pfa_slab_map_place(start);
    const char *last = start + size - 1;
    if (window_unit(start) < WINDOW_UNITS && window_unit(last) < WINDOW_UNITS)
        return true;
    for (size_t leaf = (uintptr_t)start >> LEAF_SHIFT; leaf <= (uintptr_t)last >> LEAF_SHIFT;
         leaf++) {
        if (!make_leaf(leaf))
            return false;
    }
    return true;
}

void pfa_slab_map_set(const char *start, size_t units, struct slab *slab, size_t tlab_offset)
{
    for (; units != 0; units--, start += UNIT_SIZE) {
        size_t unit = window_unit(start);
        if (unit < WINDOW_UNITS)
            STORE(pfa_window.tlab_offsets[unit], (uint16_t)tlab_offset);
        STORE(*(unit < WINDOW_UNITS ? &pfa_window.slabs[unit] : tree_entry(start)), slab);
    }
}
