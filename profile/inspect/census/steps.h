/* The steps of a census, and what they share. */
#pragma once

#include "profile/inspect/census/census.h"

/* Linux gives a process no higher address unless it asks. */
#define ADDRESS_LIMIT ((uint64_t)1 << 48)

/* A record, copied twice in a row: a field that is the same in both held still between them. */
struct record_copy {
    uint64_t address;
    const void *earlier, *later;
};

typedef void record_visitor(struct record_copy copy, void *context);

/* Visits every record of a pool that is taken, and some that are not. Converts each to this build's
 * struct of `own_size`, or else leaves it as the target has it. False if the pool is not there, or
 * holds records of another size. Visitors must not call it. */
enum { UNCONVERTED = 0 };
bool pfa_read_records(struct census *census, const struct pool *pool, enum fact_name record,
                      size_t own_size, record_visitor *visit, void *context);

/* Gives zeros for the pieces that are not there, and counts those as damaged. */
void pfa_read_pieces(struct census *census, const struct piece *pieces, size_t count);

/* The headers of a slab's marked chunks, by chunk. A birth is 0 unless the sample stayed live. */
struct header_reading *pfa_header_reading_new(struct census *census);
void pfa_read_headers(struct census *census, struct header_reading *reading, const void *record,
                      const struct census_slab *slab, struct sample *samples);

/* The addresses of the free chunks in threads' tlabs, which their slabs count as out; sorted. */
bool pfa_census_read_held(struct census *census, struct list *held);

/* Each returns false as pfa_census_take does. */
bool pfa_census_read_heap(struct census *census);
bool pfa_census_read_history(struct census *census, bool is_held);
bool pfa_census_read_threads(struct census *census);
bool pfa_census_show_kept_pointers(struct census *census);
bool pfa_census_read_stacks(struct census *census, struct map *wanted);

/* Before the heap and the stacks. What cannot be read counts as damaged. */
void pfa_census_read_faults(struct census *census);

void pfa_census_free_history(struct census_history *history);
void pfa_census_add_own_range(struct census *census, uint64_t start, uint64_t size);

/* For a target whose next reading may find it between two updates. */
void pfa_census_pause(unsigned milliseconds);

/* A copied flag may hold any byte. */
static inline void tidy_flag(_Atomic bool *flag)
{
    unsigned char *byte = (void *)flag;
    *byte = *byte != 0;
}

static inline void note_damage(struct census *census)
{
    census->target->damaged_records++;
}

/* A core has no clock, so its time is the latest that any record shows. */
static inline void note_time(struct census *census, uint64_t time)
{
    if (census->target->kind == TARGET_CORE && time > census->now)
        census->now = census->origin + census_elapsed(census, time);
}

/* ---- residency.c ----
 * Splits the resident memory by what it is used for. */

struct residency {
    struct census *census;
    bool is_wanted; /* otherwise nothing is asked, and every figure stays 0 */
    uint64_t resident;
    uint64_t in_live_chunks, in_free_chunks, in_huge_chunks, in_guarded_chunks, untouched;
    uint64_t in_segments, in_metadata;
    double in_rounding;
};

struct slab_residency {
    size_t resident;
    size_t pinned; /* 0 unless the slab is mostly empty */
};

void pfa_residency_start(struct residency *residency, struct census *census);
struct slab_residency pfa_residency_add_slab(struct residency *residency,
                                             const struct census_slab *slab);
/* Returns the sample's requested bytes that are not resident, weighted. */
double pfa_residency_add_sample(struct residency *residency, const struct census_slab *slab,
                                struct slab_residency resident, size_t index);

/* Fills in the census's memory, and tells its observer of the segments and the metadata. */
bool pfa_residency_finish(struct residency *residency);
