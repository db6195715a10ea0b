/* Follows the live bytes that the samples add up to, and their peak. */
#pragma once

#include "alloc/base.h"

/* The highest so far. Takes no lock. */
uint64_t pfa_peak_bytes(void);
