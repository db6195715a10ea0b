/* The bars of the size histograms: those of gprofng's heapstat, with finer ones below 1 KiB. */
#pragma once

#include "alloc/base/base.h"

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
