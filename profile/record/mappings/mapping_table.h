/* The table of the program's anonymous mappings. Addresses are multiples of the page size.
 *
 * A range is taken out before the kernel frees it, and entered after the kernel has mapped it. So
 * two threads that use one address in turn reach the table in that order, and no lock is held
 * across their system calls. The lock is held for logarithmic time. */
#pragma once

#include "alloc/base/base.h"
#include "alloc/base/pool.h"

/* The layout of the records of the program's anonymous mappings, for readers that take no lock. */

enum {
    /* A mapping that would take the count past this is not recorded: 10 MiB of records. */
    MOST_MAPPINGS = 1 << 18,
    /* Unmapping the middle of a mapping takes a record too. */
    MOST_MAPPING_RECORDS = MOST_MAPPINGS + MOST_MAPPINGS / 4,
};

/* One mapping, or a piece that is left of one. Written under the table's lock.
 *
 * A record may outlast its mapping: until munmap returns, or for good if the program unmaps by a
 * bare system call. So a reader compares it with the kernel's list. Where two records overlap, the
 * later generation is right. */
struct mapping_record {
    struct mapping_record *lower, *higher; /* see tree.c */
    /* 0 while the record is free or changing. What is read between two loads of the same value
     * belongs together. */
    _Atomic uint32_t generation;
    _Atomic uint32_t stack_id;
    _Atomic uintptr_t start, end; /* multiples of the page size */
};

extern INTERNAL struct pool pfa_mapping_table;

/* ---- mapping_table.c ---- */

/* Whether the calling thread may use the rest. It may not if that could wait for ever: in a signal
 * handler that interrupted the library, or while a thread is stopped with one of its locks. */
bool pfa_mappings_are_usable(void);

/* Replaces whatever the range had. `caller` is as for pfa_capture_stack. */
void pfa_mappings_add(uintptr_t start, uintptr_t end, const void *caller);

/* Returns the pieces in the range, which readers still see. They go to one of the next three. */
struct mapping_record *pfa_mappings_take(uintptr_t start, uintptr_t end);
void pfa_mappings_drop(struct mapping_record *pieces);
void pfa_mappings_put_back(struct mapping_record *pieces);

struct mapping_move {
    uintptr_t old_start, old_end, new_start, new_end;
    bool keeps_old;
};

/* The pieces keep their stacks, and the last one gets what the range has grown by. */
void pfa_mappings_move(struct mapping_record *pieces, struct mapping_move move);

/* ---- tree.c ----
 * Keeps records in the order of their addresses, in a treap: any range of them comes out as a tree
 * of its own in logarithmic time. Nothing recurses, since a signal's stack may be small. */

/* Leaves the records that start below `address`, and returns the rest. */
struct mapping_record *pfa_tree_split(struct mapping_record **tree, uintptr_t address);
/* Every record of `low` must lie below those of `high`. */
struct mapping_record *pfa_tree_join(struct mapping_record *low, struct mapping_record *high);

/* Both give NULL for an empty tree. */
struct mapping_record *pfa_tree_highest(struct mapping_record *tree);
struct mapping_record *pfa_tree_take_lowest(struct mapping_record **tree);

/* ---- mapping_stacks.c ----
 * Keeps the mappings' stacks in the depot, and their number within a bound. Used under the table's
 * lock. */

enum { MOST_MAPPING_STACKS = 8192 };

/* Returns the id that a new record is to have: `id`, or LOST_STACK_ID if there is no room for
 * another stack, or 0 if the stack has gone since it was captured. */
uint32_t pfa_mapping_stack_hold(uint32_t id);
void pfa_mapping_stack_release(uint32_t id);
