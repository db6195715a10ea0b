/* An account sums the samples of one thread with one stack, one tag and one narrow range of sizes.
 * Every table and histogram is a sum of accounts, and threads share none when they allocate. */
#pragma once

#include "alloc/slab/chunk_header.h"
#include "profalloc.h"
#include "profile/record/unwind/stack_depot.h"

#include <sys/queue.h>

/* Counts are kept in whole fractions, so that a free takes off just what its sample added. */
enum { COUNT_SCALE = 1 << 16 };

union account_key {
    uint64_t word;
    struct {
        uint32_t stack_id;
        uint16_t tag;
        uint8_t size_class, bucket;
    };
};

struct sum {
    uint64_t bytes, scaled_count, samples;
};

struct shared_sum {
    _Atomic uint64_t bytes, scaled_count, samples;
};

struct frees {
    struct shared_sum sum;
    _Atomic double lifetime; /* in nanoseconds, weighted */
};

/* A sum as it stood at a peak. It is saved before it first changes after that peak. */
struct saved_sum {
    _Atomic uint64_t peak;
    struct shared_sum sum;
};

/* An account's figures at the mark. The margins hold variances. */
struct baseline {
    struct profalloc_amount allocated, live;
};

/* Each group of fields starts a cache line. A sample and its own thread's free use three. */
struct account {
    /* Under pfa_history_lock, and seldom written: other threads' searches pass through it. */
    _Alignas(CACHE_LINE) struct chain_link link;
    _Atomic uint64_t key;
    struct ledger *_Atomic ledger;
    _Atomic uint64_t thread_number;
    _Atomic uint64_t generation; /* 0 while it is closed, and different each time it is opened */
    _Atomic bool counts_as_holding;

    /* Written by its thread; a summary's, under pfa_history_lock. */
    _Alignas(CACHE_LINE) struct shared_sum allocated;
    _Atomic double bytes_variance, count_variance;
    _Atomic uint64_t smallest, largest;
    _Atomic uint64_t reached_peak; /* the last peak that it reached */
    struct frees own_frees;
    struct saved_sum own_at_peak; /* allocated, less its own frees */

    /* Written by any other thread. */
    struct frees other_frees;
    struct saved_sum other_frees_at_peak;

    _Atomic uint64_t reached_at; /* by its thread: when it first reached that peak */
    /* Under pfa_history_lock. */
    TAILQ_ENTRY(account) queue;
    LIST_ENTRY(account) in_ledger;
    uint64_t samples_at_last_turn;
    /* A reading's, if it sees the account; otherwise under the lock. NULL if newer than the mark.
     */
    struct baseline *baseline;
};

TAILQ_HEAD(account_queue, account);

static inline union account_key account_key(const struct account *account)
{
    return (union account_key){ .word = LOAD(account->key) };
}

static inline struct sum sum_of_sample(const struct sample *sample)
{
    double weight = sample->weight, bytes = weight * (double)(int64_t)sample->requested_size;
    /* Adding a half rounds, as neither is negative. */
    return (struct sum){ (uint64_t)(int64_t)(2 * LESSER(bytes, 0x1p61) + 1) / 2,
                         (uint64_t)(int64_t)(2 * weight * COUNT_SCALE + 1) / 2, 1 };
}

/* What one sample adds to the variance of a count. Times the size squared, to that of bytes. */
static inline double count_variance_of(const struct sample *sample)
{
    return (double)sample->weight * ((double)sample->weight - 1);
}

static inline struct sum sum_read(const struct shared_sum *shared)
{
    /* Pairs with the release of the count, which a free writes last. */
    struct sum sum = { .scaled_count = LOAD_ACQUIRE(shared->scaled_count) };
    sum.bytes = LOAD(shared->bytes);
    sum.samples = LOAD(shared->samples);
    return sum;
}

void pfa_account_open(struct account *account, uint64_t thread_number, union account_key key,
                      uint64_t generation);
void pfa_account_add(struct account *account, const struct sample *sample);
void pfa_account_subtract(const struct sample *sample, uint64_t now, bool is_own_thread);

/* By its thread, when its allocation has brought a peak about. */
void pfa_account_note_reaching(struct account *account, uint64_t peak, uint64_t time);

struct sum pfa_account_freed(const struct account *account);
struct sum pfa_account_at_peak(const struct account *account, uint64_t peak);

/* Whether every sample has been freed. Only then can it be merged, which takes its baseline. */
bool pfa_account_is_empty(const struct account *account);
void pfa_account_merge(struct account *into, struct account *empty);

/* Gives it a baseline of zeros, unless it has one. False for want of memory. */
bool pfa_account_reserve_baseline(struct account *account);
