/* The fixed-work patterns. Each does `percent` of its full work and returns a checksum. */
#ifndef BENCH_PATTERNS_PATTERNS_H
#define BENCH_PATTERNS_PATTERNS_H

#include "bench/workload.h"

uint64_t hot_pairs(size_t percent);
uint64_t batches_in_order(size_t percent);
uint64_t batches_in_reverse(size_t percent);
uint64_t random_small_heap(size_t percent);
uint64_t random_large_heap(size_t percent);
uint64_t random_distant_heap(size_t percent);

uint64_t thread_generations(size_t percent);
uint64_t producer_consumer(size_t percent);
uint64_t many_threads(size_t percent);

uint64_t medium_buffers(size_t percent);
uint64_t huge_buffers(size_t percent);
uint64_t realloc_growth(size_t percent);

uint64_t scratch_buffers(size_t percent);
uint64_t arrays_in_step(size_t percent);

#endif
