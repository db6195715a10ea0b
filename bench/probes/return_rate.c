/* Frees every other page of a heap, keeps allocating, and prints the MiB a second at
 * which the middle four fifths of them leave RSS. Usage: return_rate HEAP_MIB. */
#include "bench/workload.h"

#include <err.h>
#include <stdio.h>

enum { OBJECTS = 256, STEPS_PER_LOOK = 10000, PATIENCE_SECONDS = 60 };

/* Returns the time at which that was so. */
static double work_until_resident(size_t bytes)
{
    uint64_t state = 1;
    struct object **objects = new_objects(&state, OBJECTS);
    for (double start = seconds_now(); resident_bytes() > bytes;) {
        if (seconds_now() - start > PATIENCE_SECONDS)
            errx(EXIT_FAILURE, "the memory was not returned");
        replace_objects(&state, objects, OBJECTS, STEPS_PER_LOOK);
    }
    delete_objects(objects, OBJECTS);
    return seconds_now();
}

int main(int count, char **arguments)
{
    if (count != 2)
        errx(EXIT_FAILURE, "usage: return_rate HEAP_MIB");
    size_t pages = parse_count(arguments[1]) * MIB / PAGE_BYTES;
    void **blocks = checked(calloc(pages, sizeof *blocks));
    for (size_t i = 0; i < pages; i++)
        blocks[i] = new_filled(PAGE_BYTES);
    size_t full = resident_bytes(), tenth = pages / 2 * PAGE_BYTES / 10;
    for (size_t i = 1; i < pages; i += 2)
        free(blocks[i]);
    double start = work_until_resident(full - tenth);
    double seconds = work_until_resident(full - 9 * tenth) - start;
    printf("%f\n", (double)(8 * tenth) / MIB / seconds);
    free(blocks);
    return 0;
}
