/* A heap like a large service's, for the probes that read one. */
#ifndef BENCH_PROBES_LARGE_HEAP_H
#define BENCH_PROBES_LARGE_HEAP_H

#include <stddef.h>
#include <stdint.h>

/* Mostly small objects, with about two thirds of the bytes in buffers of 2 KiB to 1 MiB. */
size_t mixed_size(uint64_t *state);

/* Allocates and fills that many bytes in such sizes, at 1,024 sites, and keeps them. */
void fill_heap(size_t bytes);

#endif
