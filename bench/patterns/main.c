/* Runs one pattern and prints its checksum: patterns NAME PERCENT. */
#include "bench/patterns/patterns.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    uint64_t (*run)(size_t percent);
} patterns[] = {
    { "pairs", hot_pairs },
    { "batch-in-order", batches_in_order },
    { "batch-reversed", batches_in_reverse },
    { "random-small", random_small_heap },
    { "random-100mib", random_large_heap },
    { "random-distant", random_distant_heap },
    { "generations", thread_generations },
    { "producer-consumer", producer_consumer },
    { "threads-64", many_threads },
    { "buffers-medium", medium_buffers },
    { "buffers-huge", huge_buffers },
    { "realloc", realloc_growth },
    { "scratch", scratch_buffers },
    { "arrays-in-step", arrays_in_step },
};

int main(int count, char **arguments)
{
    if (count != 3)
        errx(EXIT_FAILURE, "usage: patterns NAME PERCENT");
    for (size_t index = 0; index < COUNT_OF(patterns); index++) {
        if (strcmp(arguments[1], patterns[index].name) == 0) {
            printf("%" PRIu64 "\n", patterns[index].run(parse_count(arguments[2])));
            return 0;
        }
    }
    errx(EXIT_FAILURE, "no pattern is named '%s'", arguments[1]);
}
