/* Makes any number of distinct call stacks of a chosen depth. */
#ifndef BENCH_PROBES_CALL_PATHS_H
#define BENCH_PROBES_CALL_PATHS_H

#include <stdint.h>

/* Calls `leaf` below `depth` frames, at least one. Each two bits of `path`, lowest first, choose
 * the function of one frame, outermost first. Returns what `leaf` does. */
void *call_along(uint64_t path, unsigned depth, void *(*leaf)(void *), void *argument);

#endif
