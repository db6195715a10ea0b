/* Keeps records in the order of their addresses, in a treap: any range of them comes out as a tree
 * of its own in logarithmic time. Nothing recurses, since a signal's stack may be small. */
#pragma once

#include "profile/record/mappings/record.h"

/* Leaves the records that start below `address`, and returns the rest. */
struct mapping_record *pfa_tree_split(struct mapping_record **tree, uintptr_t address);
/* Every record of `low` must lie below those of `high`. */
struct mapping_record *pfa_tree_join(struct mapping_record *low, struct mapping_record *high);

/* Both give NULL for an empty tree. */
struct mapping_record *pfa_tree_highest(struct mapping_record *tree);
struct mapping_record *pfa_tree_take_lowest(struct mapping_record **tree);
