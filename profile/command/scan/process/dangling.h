/* Finds who still points to the freed blocks that the guards have caught a fault in. Their
 * addresses are never used again, so any pointer into one is left over from its life. */
#pragma once

#include "profile/inspect/target/target.h"

/* Where a pointer was seen. */
struct sighting {
    uint32_t node;
    uint64_t offset;
};

enum { MOST_SIGHTINGS = 32 };

struct freed_block {
    struct address_range range;
    /* Outside the heap and in it, so that many of one kind do not crowd out the other. Any search
     * raises a count, and owns the sighting that it counted from. */
    _Atomic uint64_t counts[2];
    struct sighting sightings[2][MOST_SIGHTINGS];
};

/* Starts zeroed. */
struct freed_blocks {
    struct freed_block *items;
    size_t count;
    uint64_t lowest, highest; /* of the addresses in or just after one */
};

void add_freed_block(struct freed_blocks *blocks, struct address_range range);

/* For an address that is in no live chunk. */
void note_if_dangling(struct freed_blocks *blocks, uint64_t address, struct sighting sighting,
                      bool is_in_heap);

/* Gives the snapshot's faults their pointers, once the chunks have their groups. */
struct holder_search;
void name_dangling_pointers(struct holder_search *search);
