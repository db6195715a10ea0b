/* Rounds estimates for the formats that hold only whole numbers. */
#pragma once

#include "alloc/base/base.h"

/* Rounding each alone would be biased: a thousand estimates of 1.4 would add up to 1,000. So what
 * one loses goes to the next, through `carry`, which starts at 0. Whole values stay as they are. */
static inline uint64_t round_with_carry(double value, double *carry)
{
    if (!(value > 0))
        return 0;
    if (value >= 0x1p63)
        return INT64_MAX;
    uint64_t whole = (uint64_t)value;
    *carry += value - (double)whole;
    if (*carry < 0.5)
        return whole;
    *carry -= 1;
    return whole + 1;
}
