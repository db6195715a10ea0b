/* Adds leaves to the slab map, and fills their entries. */
#include "alloc/pages/slab_map.h"

#include "alloc/base/metadata.h"

SPARSE_TABLE struct leaf *_Atomic pfa_leaves[LEAF_SLOTS];

/* Those that were reserved and not needed: as many as threads have ever needed at one time. */
static struct leaf *spare_leaves;
static struct lock lock; /* for them, and for adding a leaf */
RANK_LOCK(lock, RANK_POOL);

struct leaf *pfa_slab_map_reserve(void)
{
    lock_acquire(&lock);
    struct leaf *leaf = spare_leaves;
    if (leaf)
        spare_leaves = leaf->next;
    lock_release(&lock);
    return leaf ? leaf : pfa_metadata_allocate(sizeof *leaf, CACHE_LINE);
}

void pfa_slab_map_prepare_with(struct leaf *reserved, const char *start)
{
    lock_acquire(&lock);
    if (leaf_of(start)) {
        reserved->next = spare_leaves;
        spare_leaves = reserved;
    } else {
        reserved->number = (uintptr_t)start >> LEAF_SHIFT;
        reserved->next = likely_leaf(start);
        pfa_leaves[reserved->number % LEAF_SLOTS] = reserved;
    }
    lock_release(&lock);
}

bool pfa_slab_map_prepare(const char *start, size_t size)
{
    const size_t reach = (size_t)1 << LEAF_SHIFT;
    for (uintptr_t at = align_down((uintptr_t)start, reach); at < (uintptr_t)start + size;
         at += reach) {
        if (leaf_of((const char *)at))
            continue;
        struct leaf *leaf = pfa_slab_map_reserve();
        if (!leaf)
            return false;
        pfa_slab_map_prepare_with(leaf, (const char *)at);
    }
    return true;
}

void pfa_slab_map_set(const char *start, size_t units, struct slab *slab, size_t tlab_offset)
{
    for (const char *unit = start; units != 0; units--, unit += UNIT_SIZE) {
        struct leaf *leaf = leaf_of(unit);
        ASSUME(leaf != NULL);
        struct unit_entry *entry = &leaf->entries[unit_in_leaf(unit)];
        STORE(entry->diverted, UINT32_MAX);
        STORE(entry->slab_start, (uintptr_t)start);
        STORE(entry->tlab_offset, (uint32_t)tlab_offset);
        STORE(leaf->slabs[unit_in_leaf(unit)], slab);
    }
}
