/* The rows that the text report and the page both show.
 * Want of memory leaves rows out, and shows in the arena's has_failed. */
#pragma once

#include "profalloc.h"
#include "profile/support/collections.h"
#include "profile/support/usage.h"

/* Names an amount of a struct profalloc_usage: MEASURE(live), or one that is derived. */
#define MEASURE(member) offsetof(struct profalloc_usage, member)
enum { INDIRECT_LEAK = sizeof(struct profalloc_usage), RESIDENT };

struct profalloc_amount pfa_measure(const struct profalloc_usage *usage, size_t measure);

/* A sum that is all of a total gets its margins, which the allocator's counts narrow. Not for a
 * source line: having every sample does not show that it has every allocation. */
void pfa_finish_usage(struct profalloc_usage *sum, const struct profalloc_usage *total);

/* The frame that a stack is called by: the line of the program that asked for the memory. NULL for
 * a stack without frames. */
const struct profalloc_frame *pfa_origin_of(const struct profalloc_stack *stack);

/* A hash of the frame's source line; failing that of its function, or else of its place in its
 * module. The frame may be NULL. */
uint64_t pfa_line_key(const struct profalloc_frame *frame);

/* Sites that are one row. */
struct site_group {
    const struct profalloc_usage *usage;
    const struct profalloc_site **sites; /* in the snapshot's order */
    size_t site_count;
};

/* A struct site_group for each source line. A line that forty stacks reach is forty sites. */
struct list pfa_source_lines(struct arena *arena, const struct profalloc_snapshot *snapshot);

/* A struct profalloc_mapping_site for each source line, most resident bytes first. */
struct list pfa_mapping_lines(struct arena *arena, const struct profalloc_snapshot *snapshot);

static inline void add_mapping_site(struct profalloc_mapping_site *sum,
                                    const struct profalloc_mapping_site *site)
{
    sum->mapped += site->mapped;
    sum->resident += site->resident;
    sum->count += site->count;
    sum->resident_change += site->resident_change;
}

/* A compiler may make many calls of one, as when it unrolls a loop, so stacks can differ in nothing
 * but addresses. Returns a snapshot in which those are one site; it points into the original. */
const struct profalloc_snapshot *pfa_merge_alike_sites(struct arena *arena,
                                                       const struct profalloc_snapshot *snapshot);
