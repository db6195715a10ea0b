/* The bars of the size histograms: those of gprofng's heapstat, with finer ones below 1 KiB. */
#pragma once

#include "alloc/base/base.h"

/* Past the allocator's small classes, an account's sizes go in four steps to each doubling. This
 * numbers those steps, and the next function gives the largest size in one; or 0 past the last. */
static inline unsigned size_step_of(uint64_t size)
{
    unsigned doubling = highest_bit(size - 1);
    return 4 * doubling + (unsigned)((size - 1) >> (doubling - 2));
}

static inline uint64_t size_of_step(unsigned step)
{
    return step <= size_step_of(PTRDIFF_MAX) ? (uint64_t)(5 + step % 4) << (step / 4 - 3) : 0;
}

#define GIB (1024 * MIB)
#define TIB (1024 * GIB)

/* The largest size in each. */
static const uint64_t bucket_limits[] = {
    16,        32,       64,        128,       256,       512,        KIB,
    8 * KIB,   32 * KIB, 128 * KIB, 256 * KIB, 512 * KIB, 1000 * KIB, 10 * MIB,
    100 * MIB, GIB,      10 * GIB,  100 * GIB, TIB,       10 * TIB,   PTRDIFF_MAX,
};

enum { SIZE_BUCKETS = COUNT_OF(bucket_limits), LAST_POWER_OF_TWO_BUCKET = 6 };

static inline unsigned bucket_of(size_t size)
{
    if (size <= bucket_limits[LAST_POWER_OF_TWO_BUCKET])
        return highest_bit((size - (size != 0)) | (bucket_limits[0] - 1)) - 3;
    unsigned bucket = LAST_POWER_OF_TWO_BUCKET;
    while (size > bucket_limits[bucket])
        bucket++;
    return bucket;
}
