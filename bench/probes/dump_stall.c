/* Prints, in milliseconds: a dump's duration; another thread's longest free and malloc meanwhile,
 * without and with those that were preempted; and those two over as long a time with no dump.
 * Usage: dump_stall HEAP_MIB DUMP_PATH. */
#include "bench/probes/large_heap.h"
#include "bench/workload.h"

#include <err.h>
#include <profalloc.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

enum { REPEATS = 5, SLOTS = 4096 };

static atomic_bool is_watching, should_stop;

struct stalls {
    double unpreempted, any;
};

/* Since the last call. Waiting for a lock or a page does not count. */
static bool was_preempted(void)
{
    static _Thread_local long seen;
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    bool has_changed = usage.ru_nivcsw != seen;
    seen = usage.ru_nivcsw;
    return has_changed;
}

static void *watch_own_allocations(void *result)
{
    const double shortest_preemption = 2e-6;
    static void *slots[SLOTS];
    static uint64_t state;
    struct stalls longest = { 0 };
    was_preempted();
    double previous = seconds_now();
    is_watching = true;
    while (!should_stop) {
        size_t index = random_below(&state, SLOTS);
        free(slots[index]);
        slots[index] = memset(checked(malloc(mixed_size(&state))), 1, 1);
        double now = seconds_now(), stall = now - previous;
        previous = now;
        if (stall < shortest_preemption)
            continue;
        longest.any = stall > longest.any ? stall : longest.any;
        if (!was_preempted() && stall > longest.unpreempted)
            longest.unpreempted = stall;
        previous = seconds_now();
    }
    *(struct stalls *)result = longest;
    return NULL;
}

/* Dumps and sets `seconds`, or, with no path, keeps this core as busy for that long. */
static struct stalls longest_stall(const char *path, double *seconds)
{
    struct stalls longest = { 0 };
    is_watching = should_stop = false;
    pthread_t watcher = start_thread(watch_own_allocations, &longest);
    while (!is_watching)
        continue;
    double start = seconds_now();
    if (path) {
        if (profalloc_dump(path) != 0)
            fail(path);
        *seconds = seconds_now() - start;
    }
    while (seconds_now() - start < *seconds)
        continue;
    should_stop = true;
    pthread_join(watcher, NULL);
    return longest;
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(EXIT_FAILURE, "usage: dump_stall HEAP_MIB DUMP_PATH");
    fill_heap(parse_count(arguments[1]) * MIB);
    double seconds = 0.05;
    longest_stall(NULL, &seconds); /* lets the watcher's own heap reach its size */
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        struct stalls dumping = longest_stall(arguments[2], &seconds);
        struct stalls control = longest_stall(NULL, &seconds);
        printf("%f %f %f %f %f\n", seconds * 1e3, dumping.unpreempted * 1e3, dumping.any * 1e3,
               control.unpreempted * 1e3, control.any * 1e3);
    }
    return 0;
}
