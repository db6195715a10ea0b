/* Prints the seconds that profalloc_print_profile takes to show the largest site, then all sites.
 * Usage: print_time CHUNKS STACKS, at rate 1. */
#include "bench/probes/call_paths.h"
#include "bench/workload.h"

#include <err.h>
#include <profalloc.h>
#include <stdio.h>

enum { PATH_DEPTH = 8, MOST_STACKS = 1 << (2 * PATH_DEPTH), REPEATS = 3 };

static void *make_object(void *state)
{
    return new_object(state);
}

static double time_printing(unsigned percent)
{
    double start = seconds_now();
    profalloc_print_profile(percent);
    return seconds_now() - start;
}

int main(int count, char **arguments)
{
    if (count != 3 || parse_count(arguments[2]) > MOST_STACKS)
        errx(EXIT_FAILURE, "usage: print_time CHUNKS STACKS, with up to %d stacks", MOST_STACKS);
    size_t chunks = parse_count(arguments[1]), stacks = parse_count(arguments[2]);
    uint64_t state = 1;
    for (size_t chunk = 0; chunk < chunks; chunk++)
        call_along(chunk % stacks, PATH_DEPTH, make_object, &state);
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double largest = time_printing(0);
        printf("%f %f\n", largest, time_printing(100));
    }
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    if (!snapshot || !snapshot->is_exact || snapshot->site_count < stacks)
        errx(EXIT_FAILURE, "the profile does not have every chunk and stack");
    profalloc_free_snapshot(snapshot);
    return 0;
}
