/* The anonymous memory of a target that is not the allocator's, and how much of it is resident. */
#pragma once

#include "profile/inspect/target/target.h"
#include "profile/support/collections.h"

/* A part of one of the kernel's mappings. */
struct region {
    struct address_range range;
    const struct target_mapping *mapping;
};

struct regions {
    struct target *target;
    struct arena *arena;
    struct list list;  /* by address */
    uint64_t budget;   /* the bytes of large ranges that may still be asked about page by page */
    struct map totals; /* the kernel's resident bytes of each mapping, by its start */
};

void pfa_ranges_add(struct arena *arena, struct list *ranges, struct address_range range);
/* A report's own scratch memory may lie where the program unmapped something unseen. */
void pfa_ranges_add_blocks(struct arena *arena, struct list *ranges, const struct arena *scratch);

/* These two are for lists whose items begin with a struct address_range. The second needs them
 * sorted and apart, and gives the index of the first that ends after `address`, or the count. */
void pfa_ranges_sort(struct arena *arena, struct list *ranges);
size_t pfa_ranges_search(const struct list *ranges, uint64_t address);

/* Completes `own_ranges`. Where the kernel's list cannot be had, all else counts as anonymous. */
struct regions pfa_regions_find(struct target *target, struct arena *arena,
                                struct list *own_ranges);

/* Of a line such as "Rss:   12 kB". */
uint64_t pfa_bytes_in_proc_line(const char *line);

/* Says how many bytes the next function will be asked about in all. */
void pfa_regions_expect(struct regions *regions, uint64_t bytes);
/* `range` lies within the region. */
uint64_t pfa_regions_resident(struct regions *regions, const struct region *region,
                              struct address_range range);
