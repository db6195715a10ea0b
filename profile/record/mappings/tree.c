/* The treap's operations. */
#include "profile/record/mappings/mapping_table.h"

/* As good as random, and takes no room in the record. */
static uint64_t priority_of(const struct mapping_record *record)
{
    uint64_t hash = hash_word((uintptr_t)record);
    return hash_word(hash ^ hash >> 32);
}

struct mapping_record *pfa_tree_split(struct mapping_record **tree, uintptr_t address)
{
    struct mapping_record *rest, **low = tree, **high = &rest;
    for (struct mapping_record *record = *tree; record;) {
        if (LOAD(record->start) < address) {
            *low = record;
            low = &record->higher;
            record = record->higher;
        } else {
            *high = record;
            high = &record->lower;
            record = record->lower;
        }
    }
    *low = *high = NULL;
    return rest;
}

struct mapping_record *pfa_tree_join(struct mapping_record *low, struct mapping_record *high)
{
    struct mapping_record *tree, **link = &tree;
    while (low && high) {
        if (priority_of(low) > priority_of(high)) {
            *link = low;
            link = &low->higher;
            low = low->higher;
        } else {
            *link = high;
            link = &high->lower;
            high = high->lower;
        }
    }
    *link = low ? low : high;
    return tree;
}

struct mapping_record *pfa_tree_highest(struct mapping_record *tree)
{
    while (tree && tree->higher)
        tree = tree->higher;
    return tree;
}

struct mapping_record *pfa_tree_take_lowest(struct mapping_record **tree)
{
    while (*tree && (*tree)->lower)
        tree = &(*tree)->lower;
    struct mapping_record *lowest = *tree;
    if (lowest) {
        *tree = lowest->higher;
        lowest->higher = NULL;
    }
    return lowest;
}
