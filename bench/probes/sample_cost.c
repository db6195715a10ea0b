/* Prints the nanoseconds that a sample and its free add, and that libunwind's trace alone takes,
 * below 20 frames. Usage: sample_cost STACKS CALLS. */
#define UNW_LOCAL_ONLY
#include "bench/probes/call_paths.h"
#include "bench/workload.h"

#include <err.h>
#include <libunwind.h>
#include <math.h>
#include <profalloc.h>
#include <stdio.h>

enum { FRAMES = 20, OBJECT_BYTES = 64, SPARSE_RATE = 1024, REPEATS = 15 };

static size_t stack_count, call_count;
static unsigned depth = 1;
static int frames_seen;

static void *do_nothing(void *argument)
{
    return argument;
}

static void *allocate_and_free(void *argument)
{
    free(checked(malloc(OBJECT_BYTES)));
    return argument;
}

static void *trace(void *argument)
{
    void *addresses[2 * FRAMES];
    frames_seen = unw_backtrace(addresses, COUNT_OF(addresses));
    return argument;
}

/* Nanoseconds per call. The stacks take turns, and differ from their outermost frames on. */
__attribute__((noinline)) static double time_calls(void *(*leaf)(void *), uint64_t rate)
{
    const uint64_t scatter = 0x9e3779b97f4a7c15U; /* 2^64 over the golden ratio */
    profalloc_set_sample_rate(rate);
    double start = seconds_now();
    for (size_t call = 0, stack = 0; call < call_count; call++) {
        stack = stack + 1 < stack_count ? stack + 1 : 0;
        call_along(stack * scatter, depth, leaf, NULL);
    }
    return (seconds_now() - start) * 1e9 / (double)call_count;
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(EXIT_FAILURE, "usage: sample_cost STACKS CALLS");
    stack_count = parse_count(arguments[1]);
    call_count = parse_count(arguments[2]);
    time_calls(trace, 0);
    depth += (unsigned)(FRAMES - frames_seen);
    double sparse_share = -expm1(-(double)OBJECT_BYTES / SPARSE_RATE);
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double unsampled = time_calls(allocate_and_free, 0);
        double every = time_calls(allocate_and_free, 1) - unsampled;
        double sparse = (time_calls(allocate_and_free, SPARSE_RATE) - unsampled) / sparse_share;
        double libunwind = time_calls(trace, 0) - time_calls(do_nothing, 0);
        printf("%f %f %f\n", every, sparse, libunwind);
    }
    if (frames_seen != FRAMES)
        errx(EXIT_FAILURE, "the stack had %d frames, not %d", frames_seen, FRAMES);
    return 0;
}
