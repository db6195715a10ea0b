/* The parts of workload.h that are not inline. */
#include "bench/workload.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

uint16_t small_sizes[1 << SIZE_TABLE_BITS];

__attribute__((constructor)) static void draw_small_sizes(void)
{
    static const struct {
        size_t below_percentile, least, most;
    } bands[] = { { 35, 8, 32 },    { 65, 33, 64 },   { 82, 65, 128 },
                  { 92, 129, 256 }, { 97, 257, 512 }, { 100, 513, 1024 } };
    uint64_t state = 1;
    size_t band = 0;
    for (size_t index = 0; index < COUNT_OF(small_sizes); index++) {
        if (index * 100 / COUNT_OF(small_sizes) >= bands[band].below_percentile)
            band++;
        size_t choices = bands[band].most - bands[band].least + 1;
        small_sizes[index] = (uint16_t)(bands[band].least + random_below(&state, choices));
    }
}

void fail(const char *what)
{
    err(EXIT_FAILURE, "%s", what);
}

size_t parse_count(const char *text)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (count <= 0 || *end)
        errx(EXIT_FAILURE, "'%s' is not a whole number above 0", text);
    return (size_t)count;
}

double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double seconds_now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, run, argument);
    if (errno)
        fail("pthread_create");
    return thread;
}

void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

struct object **new_objects(uint64_t *state, size_t count)
{
    struct object **objects = checked(calloc(count, sizeof(struct object *)));
    for (size_t index = 0; index < count; index++)
        objects[index] = new_object(state);
    return objects;
}

uint64_t delete_objects(struct object **objects, size_t count)
{
    uint64_t sum = 0;
    for (size_t index = 0; index < count; index++)
        sum += delete_object(objects[index]);
    free(objects);
    return sum;
}

uint64_t replace_objects(uint64_t *state, struct object **objects, size_t count, size_t steps)
{
    uint64_t sum = 0, local_state = *state; /* a copy can stay in a register */
    for (size_t step = 0; step < steps; step++) {
        size_t index = random_below(&local_state, count);
        sum += delete_object(objects[index]);
        objects[index] = new_object(&local_state);
    }
    *state = local_state;
    return sum;
}

size_t resident_bytes(void)
{
    size_t pages;
    FILE *figures = fopen("/proc/self/statm", "r");
    if (!figures || fscanf(figures, "%*s %zu", &pages) != 1)
        fail("/proc/self/statm");
    fclose(figures);
    return pages * (size_t)getpagesize();
}
