/* An account sums the samples of one thread with one stack, one tag and one narrow range of sizes.
 * Every table and histogram is a sum of accounts, and threads share none when they allocate. */
#pragma once

#include "alloc/slab/chunk_header.h"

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

struct account {
    /* Set when it is opened. The link changes only under pfa_accounts_lock. */
    _Alignas(CACHE_LINE) struct account *next;
    _Atomic uint64_t key;
    _Atomic uint64_t thread_number;

    /* Written by its thread. */
    struct shared_sum allocated;
    _Atomic double bytes_variance, count_variance;
    _Atomic uint64_t smallest, largest;
    struct frees own_frees;
    _Atomic uint64_t reached_peak, reached_at; /* the last peak that it reached, and when first */

    /* Written by any thread. */
    _Atomic uint64_t saved_for_peak; /* the peak that `at_peak` is for */
    struct shared_sum at_peak;
    struct frees other_frees;

    /* Under pfa_accounts_lock. */
    struct baseline *baseline; /* its figures at the mark; NULL if it is newer */
    void *scratch;             /* for the lock's holder, who leaves it NULL */
};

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

void pfa_account_open(struct account *account, uint64_t thread_number, union account_key key);
void pfa_account_add(struct account *account, const struct sample *sample);
void pfa_account_subtract(const struct sample *sample, uint64_t now, bool is_own_thread);

struct sum pfa_account_freed(const struct account *account);
struct sum pfa_account_at_peak(const struct account *account, uint64_t peak);

/* Whether every sample has been freed. Only then, and under pfa_accounts_lock, can it be merged. */
bool pfa_account_is_settled(const struct account *account);
void pfa_account_merge(struct account *into, struct account *settled);
