/* The one estimator. Counts carry the totals, and samples only split them.
 *
 * Take the live chunks of 128 bytes. The census counts 32,768 of them, and finds 8 samples among
 * them: 6 of site A and 2 of site B. Those 8 chunks are certain. The other 32,760 go to A and B in
 * the ratio 6 to 2, so the two add up to the count, and a site that is alone in its size is right
 * however few samples it has. If no sample can stand for some chunks, they are left to no site.
 *
 * The chunks that were counted are a *population*: the live ones, the leaked ones, or those of one
 * holder. Those of one size are a *stratum*. A *portion* is one owner's samples in one stratum. A
 * *tally* sums the portions of a row. All of them keep variances, and only a tally's result has
 * margins. docs/sampling.md has the formulas. */
#pragma once

#include "profalloc.h"
#include "profile/inspect/census/census.h"

/* The same formulas serve an amount's two figures. */
enum measure { COUNT, BYTES, MEASURES };

struct portion {
    struct stratum *stratum;
    struct portion *next, *next_of_owner; /* `next` is in the stratum */
    void *owner;
    /* Each sample counted as its weight says, and then as the fit does. Margins hold variances. */
    struct profalloc_amount plain, fitted;
    double chunk_size; /* usable, on average */
    double size_range; /* from the smallest request among the samples to the largest */
    double request;    /* the mean request, where it is known better than `plain` has it; or 0 */
    bool is_rest;      /* it stands for chunks that no sample stands for */
};

struct stratum {
    /* Given. */
    const struct population *population;
    double chunks, usable_bytes; /* as counted, with the samples among them */
    bool lacks_count;            /* only the bytes are known */
    uint64_t chunk_size;
    double most_rounding; /* by which a request can be below the chunk's size */
    double total_doubt;   /* the variance of `usable_bytes`, where that is not exact */
    /* The variance of one more sample, from a site that has none here so far. */
    double stranger[MEASURES];
    struct portion *portions;

    /* Found by the fit. */
    struct portion
        rest; /* the chunks that no sample stands for; its owner is the caller's to set */
    double unsampled[MEASURES], variance[MEASURES];
    double mean_rounding, rounding_variance;

    /* The share of the tally that is under way. */
    struct stratum *next_in_tally;
    struct stratum_share {
        double inferred, variance;
        double plain_variance, surplus; /* what the fit took away from its samples */
    } tallied[MEASURES];
    bool is_in_tally, has_tallied_rest;
};

/* Starts zeroed but for the first two fields. A failure shows in the arena. */
struct population {
    struct arena *arena;
    uint64_t rate;
    struct map by_number;
    struct list strata;
};

/* Both return NULL for want of memory. The first adds to the count, which may also be lowered. */
struct stratum *pfa_population_count(struct population *population, uint64_t chunk_size,
                                     int64_t chunks);
/* Some samples, whose chunks are or will be counted. */
struct portion *pfa_stratum_add(struct population *population, struct stratum *stratum,
                                struct portion portion);
struct portion *pfa_population_sample(struct population *population, uint64_t chunk_size,
                                      const struct sample *sample, void *owner);

/* Sets each portion's `fitted`, and each stratum's `rest`. It may be done again after a change. */
void pfa_population_fit(struct population *population);

/* The same for the change between two readings. A portion's `plain` is the difference of its
 * samples, with the variance of those that only one reading has. Its `fitted.count` is given as the
 * difference of its two fitted counts, so that a stratum's add up to the exact change. */
void pfa_population_fit_change(struct population *population);

/* Fits, and calls `emit` with each owner's amount. The owner NULL has the rests. */
void pfa_population_split(struct population *population,
                          void (*emit)(void *owner, struct profalloc_amount amount, void *context),
                          void *context);

/* What a row could hold beyond its samples' word: the chunks that were not sampled, and those of
 * them that are in a rest. Starts zeroed. */
struct room {
    double unsampled[MEASURES], unclaimed[MEASURES];
};

void pfa_room_add(struct room *room, const struct population *fitted);

/* Starts zeroed. A population serves one tally at a time. */
struct tally {
    struct stratum *strata;
};

void pfa_tally_add(struct tally *tally, const struct portion *portion);

/* Ends the tally, and sets the amount's margins. `row` gives the allowances. It is NULL for a row
 * that has all the chunks of its sizes, such as the total. */
void pfa_tally_finish(struct tally *tally, const struct room *room,
                      const struct profalloc_usage *row, struct profalloc_amount *amount);

/* Raises the row's allowances to suit these samples, whose margins hold variances. */
void pfa_allow_for(struct profalloc_usage *row, const struct profalloc_amount *samples);

/* For sums that no count stands behind: from variances to margins, and back. */
struct profalloc_amount pfa_with_margins(struct profalloc_amount amount,
                                         const struct profalloc_usage *row);
struct profalloc_amount pfa_with_variances(struct profalloc_amount amount,
                                           const struct profalloc_usage *row);

/* A run that drew few samples also finds too small a variance. So each row allows for three more,
 * much as in Agresti and Coull's form of Wilson's interval: this many times the deviation of one.
 */
#define ALLOWANCE_PER_DEVIATION 3.395

/* Types go by the classes of requests: steps of 16 bytes up to 256, then four to each doubling. */
static inline uint64_t class_of_request(uint64_t request)
{
    request = GREATER(request, 1);
    return align_up(request, (uint64_t)1 << GREATER(highest_bit((request - 1) | 64) - 2, 4u));
}

/* Raises them to suit a sample of this size at this rate. */
void pfa_allow_for_size(struct profalloc_usage *row, double size, uint64_t rate);

/* Sampling tells nothing of a sample's own chunk, which is certain, but only of these others. */
static inline double inferred_count(const struct profalloc_amount *samples)
{
    return GREATER(samples->count - (double)samples->samples, 0);
}
