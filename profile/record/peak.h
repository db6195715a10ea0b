/* Follows the live bytes that the samples add up to, and their peak. */
#pragma once

#include "alloc/base/lock.h"

extern INTERNAL struct lock pfa_credit_lock;
extern INTERNAL _Atomic uint64_t pfa_peak;

/* The highest so far. It only grows, so it also tells one peak from another. */
static inline uint64_t pfa_peak_bytes(void)
{
    return LOAD(pfa_peak);
}

/* Returns the peak if this rise reached it and it is not `known_peak`; otherwise 0. */
uint64_t pfa_peak_rise(uint64_t bytes, uint64_t known_peak);
void pfa_peak_fall(uint64_t bytes);

uint64_t pfa_live_bytes(void);

int pfa_peak_process_id(void);
/* Runs at the start, and in each forked child. */
void pfa_peak_enter_process(void);
