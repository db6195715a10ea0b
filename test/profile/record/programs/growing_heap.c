/* Makes the given number of allocations of 1,000 bytes, and prints the estimate of their sum. */
#include <profalloc.h>

#include <stdio.h>
#include <stdlib.h>

static void *volatile last;

int main(int argc, char **argv)
{
    for (long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0; count > 0; count--)
        last = malloc(1000);
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    printf("%s at %lu: %.0f\n", snapshot->is_exact ? "exact" : "sampled",
           (unsigned long)snapshot->sample_rate, snapshot->total->unscaled_live.bytes);
    return 0;
}
