/* The time of a sample. Reading the system's clock is a fifth of a sample's cost, so a thread that
 * samples often reads it now and then, and counts the processor's ticks in between. */
#pragma once

#include "alloc/base/base.h"

/* How far, in nanoseconds, this clock may be from pfa_os_time. */
enum { SAMPLE_CLOCK_ERROR = 2000 };

uint64_t pfa_sample_time(void);
