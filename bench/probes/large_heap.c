/* Fills a heap from many call stacks. */
#include "bench/probes/large_heap.h"

#include "bench/probes/call_paths.h"
#include "bench/workload.h"

enum { SITES = 1024, PATH_DEPTH = 10 };

size_t mixed_size(uint64_t *state)
{
    enum { DOUBLINGS_TO_1_MIB = 9, OBJECTS_PER_BUFFER = 1024 };
    if (random_below(state, OBJECTS_PER_BUFFER) == 0)
        return spread_size(state, 2 * KIB, DOUBLINGS_TO_1_MIB);
    return small_size(state);
}

static void *allocate_filled(void *size)
{
    return new_filled(*(size_t *)size);
}

void fill_heap(size_t bytes)
{
    uint64_t state = 1;
    for (size_t total = 0, size = 0; total < bytes; total += size) {
        size = mixed_size(&state);
        call_along(random_below(&state, SITES), PATH_DEPTH, allocate_filled, &size);
    }
}
