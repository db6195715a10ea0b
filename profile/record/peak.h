/* Follows the live bytes and their peak, in one of two ways.
 *
 * While samples are dense their weighted bytes are summed, which at rate 1 is exact. peak.c tells
 * how threads share that sum without taking turns.
 *
 * Once they are sparse, the sum wanders: at a rate of 512 KiB, a steady 100 MiB has a deviation of
 * 7 MiB, and its highest value would only be the luckiest noise. So the allocator's count of usable
 * bytes takes over, and the samples only say what share of those was requested:
 *
 *     live = counted * sampled / (sampled + rounding)
 *
 * A peak is known by its height, since each is higher than the last. That is how an account says
 * which peak it brought about, or saved its figures for. */
#pragma once

#include "alloc/base/lock.h"

/* Processors fetch cache lines in aligned pairs, so threads that wrote to neighbours would still
 * take turns. Only every second shard is used. A record of release 1.0.0 uses each of its 16. */
enum { SHARD_STRIDE = 2, PEAK_SHARDS = 16 * SHARD_STRIDE };

enum peak_phase {
    PEAK_STEADY,     /* no credit is negative, and live <= highest */
    PEAK_RISING,     /* credits may be negative, and peak = max(highest, live) */
    PEAK_COLLECTING, /* as RISING, while the holder of pfa_credit_lock ends that phase */
    PEAK_COUNTED,    /* the allocator's count decides; the credits only keep the samples' sum */
};

/* The threads that share a shard write it. */
struct peak_shard {
    _Alignas(CACHE_LINE) _Atomic int64_t credit; /* a debt if negative */
    _Atomic int64_t rounding;                    /* of the live samples, weighted */
};

/* Any thread writes any field, atomically. A reader may copy it whole at any time. */
struct peak_record {
    _Alignas(CACHE_LINE) _Atomic uint64_t highest; /* only grows */
    /* The accounts whose reached_peak is at least this brought `highest` about. It can be the lower
     * of the two, as each thread knows only its own part of a rise. */
    _Atomic uint64_t tipped;
    _Atomic uint64_t time; /* of a counted peak; 0 if those accounts' reached_at has it */
    _Alignas(CACHE_LINE) _Atomic enum peak_phase phase;
    _Atomic uint64_t shard_users; /* the next thread takes this shard, modulo their number */
    /* The peak when this process was forked, and the process that had reached it. */
    uint64_t inherited;
    int inherited_from, process_id;
    _Alignas(CACHE_LINE) _Atomic int64_t claimed; /* the live samples' bytes, plus the credits */
    _Atomic int64_t counted;                      /* usable bytes, as the threads report them */
    _Alignas(SHARD_STRIDE *CACHE_LINE) struct peak_shard shards[PEAK_SHARDS];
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
    return phase == PEAK_RISING || phase == PEAK_COLLECTING;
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

/* Ends a rising phase, after which `highest` is the peak. */
void pfa_peak_collect(void);

/* Comes before anything else of a sample's free: the moment before it may be the peak. */
static inline void peak_prepare_fall(void)
{
    if (UNLIKELY(has_debts(pfa_peak.phase)))
        pfa_peak_collect();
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
