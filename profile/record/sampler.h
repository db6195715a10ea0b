/* Draws the gaps between samples, and weighs the samples. docs/sampling.md has the mathematics. */
#pragma once

#include "alloc/base/profiler_hooks.h"

enum {
    /* The promised 1,000, and room for what the C and C++ runtimes allocate themselves. */
    EXACT_ALLOCATIONS = 1100,
    /* After them the rate is the bytes allocated so far divided by this, up to the widest. */
    WIDENING_DIVISOR = 200,
    WIDEST_DEFAULT_RATE = 512 * 1024,
};

/* While above 0, the calling thread is not sampled. */
extern INTERNAL THREAD_LOCAL unsigned pfa_pause_depth;

struct sampling_history {
    _Atomic bool has_estimates; /* some gap was drawn at a rate above 1 */
    _Atomic bool has_gaps;      /* some allocation came while sampling was off */
    _Atomic uint64_t lost_samples, lost_stacks;
};

extern INTERNAL struct sampling_history pfa_sampling_history;

static inline bool everything_was_sampled(void)
{
    return !pfa_sampling_history.has_estimates && !pfa_sampling_history.has_gaps;
}

struct sampling_rate {
    _Atomic uint64_t fixed;
    _Atomic bool is_widening, is_disabled;
    /* Counted only while they can still matter, so that threads do not share a written line. */
    _Atomic uint64_t early_samples, early_bytes;
};

extern INTERNAL struct sampling_rate pfa_sampling_rate;

static inline uint64_t current_rate(const struct sampling_rate *rate)
{
    if (!LOAD(rate->is_widening))
        return LOAD(rate->fixed);
    if (LOAD(rate->early_samples) < EXACT_ALLOCATIONS)
        return 1;
    return LESSER(LOAD(rate->early_bytes) / WIDENING_DIVISOR, WIDEST_DEFAULT_RATE);
}

/* Runs once the options are loaded. Until then every allocation is sampled. */
void pfa_sampler_start(void);

/* Gives the calling thread the stream for its number, so that a fixed seed repeats a run. */
void pfa_sampler_seed_thread(uint64_t number);
void pfa_sampler_after_fork(bool is_child);

/* How many allocations a sample stands for, or 0 if it is to be dropped. */
float pfa_sampler_accept(size_t usable_size, float rate);

/* ---- own_work.c ----
 * Keeps the work of a report out of the profile, and out of the way of its host. */

struct own_work {
    int errno_before;
    int cancel_state;
};

/* Between these, the calling thread is not sampled and cannot be cancelled. The end restores
 * errno. They nest. */
struct own_work pfa_report_begin(void);
void pfa_report_end(struct own_work guard);
