/* Follows the live bytes and their peak. While the samples are dense they are summed, which is
 * exact at rate 1. Once they are sparse, the highest sum would only be the luckiest noise. So the
 * allocator's count of usable bytes takes over, and the samples only say what share of them was
 * requested. */
#pragma once

#include "alloc/base/lock.h"

enum { PEAK_SHARDS = 16 };

enum peak_phase {
    PEAK_STEADY,   /* no credit is negative, so `claimed` bounds the live bytes */
    PEAK_RISING,   /* allocations run up debts, and the next free must settle them first */
    PEAK_SETTLING, /* under pfa_credit_lock */
    PEAK_COUNTED,  /* the allocator's count decides, and nothing is settled */
};

/* The threads that share a shard write it. */
struct peak_shard {
    _Alignas(CACHE_LINE) _Atomic int64_t credit; /* a debt if negative */
    _Atomic int64_t rounding;                    /* of the live samples, weighted */
};

/* Any thread writes any field, atomically. A reader may copy it whole at any time. */
struct peak_record {
    /* It only grows, so it also tells one peak from another. */
    _Alignas(CACHE_LINE) _Atomic uint64_t highest;
    _Atomic uint64_t tipped; /* the last peak that some account's reached_peak names */
    _Atomic uint64_t time;   /* of the peak, if that is not `tipped` */
    _Alignas(CACHE_LINE) _Atomic enum peak_phase phase;
    _Atomic uint64_t shard_users;
    /* The peak when this process was forked, and the process that had reached it. */
    uint64_t inherited;
    int inherited_from, process_id;
    _Alignas(CACHE_LINE) _Atomic int64_t claimed; /* the live samples' bytes, plus the credits */
    _Atomic int64_t counted;                      /* usable bytes, as the threads report them */
    struct peak_shard shards[PEAK_SHARDS];
};

extern INTERNAL struct peak_record pfa_peak;
extern INTERNAL struct lock pfa_credit_lock;

struct peak_reading {
    uint64_t live, bytes;
    uint64_t tipped; /* the accounts whose reached_peak is at least this brought the peak about */
    uint64_t time;   /* of the peak; 0 if those accounts' reached_at has it */
    double requested_share; /* of the usable bytes that are live */
    int process_id;
    bool is_counted; /* so `bytes` is better than the sum of the samples at the peak */
};

/* Of the record itself, or of a copy of any process's. */
struct peak_reading pfa_peak_read(const struct peak_record *record);

static inline bool has_debts(enum peak_phase phase)
{
    return phase == PEAK_RISING || phase == PEAK_SETTLING;
}

static inline uint64_t pfa_peak_bytes(void)
{
    return has_debts(pfa_peak.phase) ? pfa_peak_read(&pfa_peak).bytes : pfa_peak.highest;
}

static inline uint64_t pfa_live_bytes(void)
{
    return pfa_peak_read(&pfa_peak).live;
}

static inline int pfa_peak_process_id(void)
{
    return pfa_peak_read(&pfa_peak).process_id;
}

/* A sample's weighted bytes. Returns the peak if this rise reached it and it is not `known_peak`;
 * otherwise 0. */
uint64_t pfa_peak_rise(uint64_t bytes, uint64_t known_peak);

void pfa_peak_settle(void);

/* Comes before anything else of a sample's free: the moment before it may be the peak. */
static inline void peak_prepare_fall(void)
{
    if (UNLIKELY(has_debts(pfa_peak.phase)))
        pfa_peak_settle();
}

void pfa_peak_fall(uint64_t bytes);

/* What size classes add to a sample, weighted; negative at its free. */
void pfa_peak_add_rounding(int64_t bytes);

/* Chooses between the samples and the count, given a new sample's weighted bytes less its own. */
void pfa_peak_note_noise(double bytes, bool has_gaps);

/* Takes a change in the allocator's count. Returns the new peak if it made one; otherwise 0. */
uint64_t pfa_peak_count(int64_t change, bool may_be_peak);

/* For a counted peak, once an account names it. */
void pfa_peak_note_tipped(uint64_t peak);

/* While the peak is at `bytes` or above, each allocation that is sampled or raises it calls `alarm`
 * before it returns, with no lock held and sampling paused. Replaces any earlier alarm. */
void pfa_peak_set_alarm(uint64_t bytes, void (*alarm)(void));
void pfa_peak_sound_alarm_if_due(void);

/* Runs at the start, and in each forked child. */
void pfa_peak_enter_process(void);
