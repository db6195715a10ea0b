/* A snapshot while it is being made. Each row starts with its public struct, so that a list of
 * rows is also the public array. */
#pragma once

#include "profile/inspect/outside/outside.h"
#include "profile/inspect/snapshot/estimator.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/record/size_buckets.h"
#include "profile/record/threads.h"
#include "profile/support/collections.h"

/* The populations that a part has portions in. The first three together are the live chunks. */
enum group { REACHABLE, INDIRECTLY_LEAKED, DIRECTLY_LEAKED, PINNING, AT_PEAK, GROUPS };

/* The tables that sum the parts. */
enum table_of_parts { BY_SITE, BY_TYPE, BY_THREAD, BY_BUCKET, IN_TOTAL, TABLES_OF_PARTS };

struct part_row {
    struct profalloc_part part;
    /* A bar's amounts are the first two of a usage, so a site with one part needs no bar of its
     * own. */
    union {
        struct profalloc_bucket bar;
        struct {
            uint64_t sizes[2];
            struct profalloc_usage usage;
        };
    };
    struct part_row *next[TABLES_OF_PARTS]; /* in the same row of each */
    struct portion *portions;               /* none for samples that stand only for themselves */
};

struct thread_row {
    struct profalloc_thread thread;
    struct profalloc_usage usage;
    struct part_row *parts;
    struct thread_identity identity;
};

struct site_row {
    struct profalloc_site site;
    struct part_row *parts;
    /* The public arrays, if it has just one part. */
    const struct profalloc_part *only_part;
    const struct profalloc_bucket *only_bar;
    const char *type_name; /* by its frames; valid while the parts are made */
    bool is_type_sought;
    uint32_t stack_id;        /* 0 if it has the chunks that were not sampled */
    uint64_t reached_peak_at; /* 0 if it did not */
};

struct type_row {
    struct profalloc_type type;
    struct profalloc_usage usage;
    struct part_row *parts;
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
    struct list threads, sites, types, stack_slots;
    struct map sites_by_key, types_by_key, threads_by_number;
    struct text_set type_names;
    struct map parts_by_sample; /* by sample_key, if there is an observer */
    struct part_row *parts, *parts_by_bucket[SIZE_BUCKETS];
    struct profalloc_usage total;
    struct profalloc_memory memory;
    struct outside outside;

    struct arena estimates; /* the populations; kept only if a scan may follow */
    struct population groups[GROUPS];
    bool is_at_peak;   /* so the live figures are also the peak's */
    double peak_doubt; /* the margin of the count behind the peak */
};

/* The steps, in order. A failure shows in the arena's has_failed. */

/* Comes before the census, which copies the stacks that the records name. */
void pfa_draft_read_mappings(struct draft *draft);
/* Makes the sites and the threads, without figures. */
void pfa_draft_list_owners(struct draft *draft);
void pfa_draft_add_faults(struct draft *draft);
/* Adds the mapping sites, and splits the memory outside the heap. */
void pfa_draft_add_outside(struct draft *draft);
/* Fills the stack slots, and adds the frames and the modules. This and the parts each take much
 * memory, so its scratch is gone before they are made. */
void pfa_draft_name_stacks(struct draft *draft);
/* Makes the parts, with the samples' plain sums. */
void pfa_draft_gather(struct draft *draft);
/* Fits the parts to the counts, and sums them into the other rows. A scan has it done again. */
void pfa_draft_estimate(struct draft *draft);
/* Adds the peak's moments and the timeline. */
void pfa_draft_add_moments(struct draft *draft);
/* Puts the rows in the snapshot, and gives a stack to each new site of unsampled chunks. */
void pfa_draft_publish(struct draft *draft);

/* The part for the stratum's chunks that no sample stands for; NULL for want of memory. */
struct part_row *pfa_draft_unsampled_part(struct draft *draft, const struct stratum *stratum);

/* Has a stack named. Unless an account or a thread has it, ask before the census is taken. One that
 * has gone gets no frames. */
void pfa_draft_want_stack(struct draft *draft, uint32_t id, const struct profalloc_stack **stack);

static inline double seconds_since_start(const struct draft *draft, uint64_t time)
{
    return (double)census_elapsed(draft->census, time) / NANOSECONDS_PER_SECOND;
}

static inline void give_portion(struct part_row *row, struct portion *portion)
{
    if (portion) {
        portion->owner = row;
        portion->next_of_owner = row->portions;
        row->portions = portion;
    }
}
