/* Prints the microseconds that calls of mallinfo2 take, in a heap of small objects.
 * Usage: statistics_cost HEAP_MIB. */
#include "bench/workload.h"

#include <err.h>
#include <malloc.h>
#include <stdio.h>

enum { MEAN_OBJECT_BYTES = 100, REPEATS = 51, STEPS_BETWEEN_CALLS = 1000 };

int main(int count, char **arguments)
{
    if (count != 2)
        errx(EXIT_FAILURE, "usage: statistics_cost HEAP_MIB");
    size_t bytes = parse_count(arguments[1]) * MIB, object_count = bytes / MEAN_OBJECT_BYTES;
    uint64_t state = 1;
    struct object **objects = new_objects(&state, object_count);
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        replace_objects(&state, objects, object_count, STEPS_BETWEEN_CALLS);
        double start = seconds_now();
        struct mallinfo2 totals = mallinfo2();
        double seconds = seconds_now() - start;
        if (totals.uordblks < bytes / 2)
            errx(EXIT_FAILURE, "mallinfo2 sees %zu of %zu bytes", totals.uordblks, bytes);
        printf("%f\n", seconds * 1e6);
    }
    return 0;
}
