/* A census is a plain copy of what a target's allocator and profiler have recorded. Taking one
 * writes nothing to the target and waits for none of its threads. */
#pragma once

#include "alloc/base/bitmap.h"
#include "profile/inspect/target/layout.h"
#include "profile/record/fault_record.h"
#include "profile/record/peak.h"
#include "profile/record/sampler.h"
#include "profile/record/threads.h"
#include "profile/record/timeline.h"
#include "profile/support/collections.h"

enum { CENSUS_SLAB_WORDS = MOST_DESCRIBED_CHUNKS / WORD_BITS };

/* One slab that has a live chunk. Chunk i is at start + i * chunk_size. The bitmaps hold nothing of
 * use past `capacity`. */
struct census_slab {
    uint64_t start, chunk_size;
    size_t capacity, live_count;
    size_t bytes;             /* from `start`, with what is left over after the last chunk */
    bool is_huge, is_guarded; /* either way it is one chunk, and in no segment */
    uint64_t first_birth, mean_birth;    /* of a large chunk that realloc has grown; otherwise 0 */
    uint64_t live[CENSUS_SLAB_WORDS];    /* not the free chunks that threads hold in their tlabs */
    uint64_t sampled[CENSUS_SLAB_WORDS]; /* those of the live ones that are samples */
    const struct sample *samples;        /* by chunk; valid where `sampled` is set */
};

/* Told of the heap's layout while the census is taken. What it is given lasts only for the call. */
struct census_observer {
    void (*slab)(const struct census_slab *slab, void *context);
    /* Memory of the allocator or the profiler: segments, huge chunks and metadata. */
    void (*own_range)(struct address_range range, void *context);
    void *context;
    /* A pointer of the program's that only the profiler's memory may hold. May be NULL. */
    void (*kept_pointer)(uint64_t value, void *context);
    /* The block of a fault, if it has been freed. May be NULL. */
    void (*freed_block)(struct address_range range, void *context);
};

/* Chunks are counted in strata of usable size: steps of 16 bytes up to 512, then sixteen to each
 * doubling. No release has finer size classes, so a stratum is one class wherever there are
 * classes, and its number means the same for every target. */
enum { STRATA_PER_DOUBLING = 16, CENSUS_STRATA = STRATA_PER_DOUBLING * 41 };

/* For a size from 1 to 2^48. */
static inline unsigned stratum_of(uint64_t chunk_size)
{
    unsigned step = highest_bit((chunk_size - 1) | 256) - 4;
    return (step - 4) * STRATA_PER_DOUBLING + (unsigned)((chunk_size - 1) >> step);
}

/* Exact counts of the live chunks in one stratum, sampled or not. */
struct census_stratum {
    uint64_t live_chunks, usable_bytes, pinning_chunks, pinned_bytes;
    uint64_t smallest, largest; /* usable sizes, which are equal in a size class */
    /* The least that malloc serves with the smallest. An aligned or shrunk chunk may hold less. */
    uint64_t least_request;
};

/* The live samples of one account in one stratum. The margins hold variances. */
struct live_sum {
    struct live_sum *next; /* the account's in another stratum, which is rare; or NULL */
    double usable_bytes;   /* weighted, as live.bytes is */
    struct profalloc_amount live, live_since_mark, pinned;
    double untouched;       /* of live.bytes, what is not resident; 0 unless residency is asked */
    double weighted_births; /* in nanoseconds since the origin */
    uint64_t oldest_birth, smallest, largest;
    uint32_t stack_id, stratum;
};

struct census_account {
    struct account account; /* of its pointers only `baseline` is good */
    uint64_t address;
    const struct live_sum *sums; /* the first, or NULL */
};

/* What folding changes. Each account's stack and thread are here. */
struct census_history {
    struct arena arena, accounts_arena, stacks_arena; /* the last two can be freed early */
    struct list accounts, threads;                    /* of census_account and thread_identity */
    struct map stacks, threads_by_number;
};

/* Stands for the stacks that were folded away while the census was taken. */
#define VANISHED_STACK_ID UINT32_MAX

enum snapshot_scope {
    SNAPSHOT_FULL,
    SNAPSHOT_LIVE,    /* leaves out residency, and the accounts that hold nothing */
    SNAPSHOT_THREADS, /* leaves out the heap and the accounts; takes no lock in any case */
};

/* Starts zeroed but for the first four fields. */
struct census {
    struct target *target;
    enum snapshot_scope scope;
    const struct census_observer *observer; /* or NULL */
    struct map wanted_stacks;               /* ids, besides those of accounts and threads */

    struct arena arena;
    uint64_t origin, now, mark_time; /* on the target's clock; `now` of a core is the last seen */
    uint64_t start_date;
    const char *command;
    uint64_t sample_rate;
    struct sampling_history sampling;
    struct peak_reading peak;
    struct timeline timeline;
    struct guard_status guards; /* all 0 if they are off */
    struct list faults;         /* of fault_record */
    uint64_t unrecorded_faults; /* with those whose records are damaged */

    struct map live_sums;                     /* by sample_key; only while the census is taken */
    struct arena sums_arena, live_sums_arena; /* for the sums, and for that map */
    /* A heap at rate 1 may have millions of accounts, and exact live figures need none. So a live
     * census of it has one sum for each stack, listed here, and an empty account for each sum.
     * Of such a sum only `live` and `stack_id` are set. */
    bool sums_by_stack;
    struct list stack_sums;
    uint64_t live_usable_bytes, live_chunks;
    struct census_stratum strata[CENSUS_STRATA];
    struct list own_ranges; /* as the observer is told; whole only in a full census */
    struct profalloc_memory memory;
    struct census_history history;
    struct map tag_names;

    char *batches; /* for pfa_read_records */
};

/* False for want of memory, which shows in the arena; or if the target's tables cannot be read.
 * Single records that make no sense are left out, and counted in the target. */
bool pfa_census_take(struct census *census);
/* Visits each account once, and leaves none. At rate 1 they and their sums can take as much memory
 * as the rows that are made of them, so it is returned as they go. */
void pfa_census_drain_accounts(struct census *census,
                               void (*visit)(const struct census_account *entry, void *context),
                               void *context);
void pfa_census_free(struct census *census);

/* An account's record may be used again, but seldom with the same stack. */
static inline uint64_t sample_key(uint64_t account, uint32_t stack_id)
{
    return account + hash_word(stack_id);
}

/* Nanoseconds from the origin, within what every format can hold: 73 years. */
static inline uint64_t elapsed_since(uint64_t origin, uint64_t time)
{
    return LESSER(GREATER(time, origin) - origin, (uint64_t)1 << 61);
}

static inline uint64_t census_elapsed(const struct census *census, uint64_t time)
{
    return elapsed_since(census->origin, time);
}
