/* The layout of the records of the program's anonymous mappings, for readers that take no lock. */
#pragma once

#include "alloc/base/pool.h"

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
    struct mapping_record *lower, *higher; /* see tree.h */
    /* 0 while the record is free or changing. What is read between two loads of the same value
     * belongs together. */
    _Atomic uint32_t generation;
    _Atomic uint32_t stack_id;
    _Atomic uintptr_t start, end; /* multiples of the page size */
};

extern INTERNAL struct pool pfa_mapping_table;
