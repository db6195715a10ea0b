/* A snapshot while it is being made. Each row starts with its public struct, so that a list of
 * rows is also the public array. */
#pragma once

#include "profile/inspect/outside/outside.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/inspect/snapshot/tally.h"
#include "profile/record/threads.h"
#include "profile/support/collections.h"

struct part_row {
    struct profalloc_part part;
    struct tally tally;
    union account_key key;
    const char *tag_name; /* NULL for no tag */
    uint64_t thread_number;
    uint64_t reached_peak_at; /* 0 if it did not */
};

struct thread_row {
    struct profalloc_thread thread;
    struct tally tally;
    struct thread_identity identity;
};

struct site_row {
    struct profalloc_site site;
    struct tally tally;
    uint32_t stack_id;
    uint64_t reached_peak_at;
    size_t filled_parts;
};

struct type_row {
    struct profalloc_type type;
    struct tally tally;
};

/* A stack to be named, and where to put it. */
struct stack_slot {
    uint32_t id;
    const struct profalloc_stack **stack;
};

struct draft {
    struct profalloc_snapshot snapshot;
    struct arena arena; /* holds the draft too */
    /* These three go once the snapshot is made. */
    struct target *target;
    struct census *census;
    struct snapshot_wishes wishes;

    uint64_t peak;
    struct list parts, threads, sites, types, stack_slots;
    struct map parts_by_sample; /* by sample_key, if there is an observer */
    struct tally total;
    struct profalloc_memory memory;
    struct outside outside;
};

/* The steps, in order. A failure shows in the arena's has_failed. */

/* Comes before the census, which copies the stacks that the records name. */
void pfa_draft_read_mappings(struct draft *draft);
/* Makes the parts, the threads and the memory figures from the census. */
void pfa_draft_gather(struct draft *draft);
/* Sums the parts into sites, types, threads, histograms and the total. */
void pfa_draft_group(struct draft *draft);
/* Adds the peak's moments and the timeline. */
void pfa_draft_add_history(struct draft *draft);
/* Adds the mapping sites, and splits the memory outside the heap. */
void pfa_draft_add_outside(struct draft *draft);
/* Fills the stack slots, and adds the frames and the modules. */
void pfa_draft_name_stacks(struct draft *draft);

/* Has a stack named. Unless an account or a thread has it, ask before the census is taken. One that
 * has gone gets no frames. */
void pfa_draft_want_stack(struct draft *draft, uint32_t id, const struct profalloc_stack **stack);

static inline double seconds_since_start(const struct draft *draft, uint64_t time)
{
    return (double)census_elapsed(draft->census, time) / NANOSECONDS_PER_SECOND;
}
