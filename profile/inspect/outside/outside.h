/* The memory that is not malloc's: who mapped it, and of what kinds it is. */
#pragma once

#include "profalloc.h"
#include "profile/inspect/outside/regions.h"
#include "profile/record/mappings/mapping_table.h"

/* Starts zeroed but for the first two fields. A failure shows in the arena. */
struct outside {
    struct target *target;
    struct arena *arena;
    struct list pieces;     /* of the program's mappings */
    struct list own_ranges; /* of the allocator and the profiler */
    struct list stack_tops;
    struct regions regions;
    struct list sites; /* of struct mapping_sum, most resident bytes first */
};

struct mapping_sum {
    struct profalloc_mapping_site site; /* but for its stack */
    uint32_t stack_id;
};

/* These three gather what the rest needs. The first takes two copies of a record, made in turn. */
void pfa_outside_add_record(struct outside *outside, const struct mapping_record *earlier,
                            const struct mapping_record *later);
void pfa_outside_add_own_range(struct outside *outside, struct address_range range);
/* For a thread other than the main one. Its handle lies at the top of its stack. */
void pfa_outside_add_thread(struct outside *outside, uint64_t handle);

/* Fills in `regions` and `sites`. */
void pfa_outside_sum_sites(struct outside *outside);
/* After that, fills in the parts of memory->outside, if the kernel tells them. */
void pfa_outside_split(struct outside *outside, struct profalloc_memory *memory);
