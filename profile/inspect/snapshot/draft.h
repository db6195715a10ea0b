/* A snapshot while it is being made. Each row starts with its public struct, so that a list of
 * rows is also the public array. */
#pragma once

#include "profile/inspect/snapshot/snapshot.h"
#include "profile/inspect/snapshot/tally.h"
#include "profile/record/threads.h"
#include "profile/support/collections.h"

struct part_row {
    struct profalloc_part part;
    struct tally tally;
    union account_key key;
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

struct draft {
    struct profalloc_snapshot snapshot;
    struct arena arena; /* holds the draft too */
    uint64_t now, peak;
    struct list parts, threads, sites, types;
    struct map stacks; /* copies, by id, since the depot may drop a stack before it is named */
    struct tally total;
    struct profalloc_memory memory;
};

/* The steps, in order. A failure shows in the arena's has_failed. */

/* Makes the parts, the threads and the memory figures from the live heap. */
void pfa_draft_gather(struct draft *draft);
/* Sums the parts into sites, types, threads, histograms and the total. */
void pfa_draft_group(struct draft *draft);
/* Adds the peak's moments and the timeline. */
void pfa_draft_add_history(struct draft *draft);
/* Instead of those three: makes sites and a total that have only their live figures. */
void pfa_draft_sum_live_sites(struct draft *draft);

/* Keeps a copy of a stack. Returns false if it has gone, or for want of memory. */
bool pfa_draft_keep_stack(struct draft *draft, uint32_t id);

double pfa_seconds_since_start(uint64_t time);
