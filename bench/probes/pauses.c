/* Prints the 99.99th percentile and the maximum of the thread's CPU time in one small malloc or
 * free, in microseconds, while the allocator has housekeeping to do. Usage: pauses CASE PERCENT. */
#include "bench/workload.h"

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

/* About four seconds in all, which outlasts the delay before most allocators return memory. */
enum { TICKS_PER_PERCENT = 40, TICK_MICROSECONDS = 1000, STEPS_PER_TICK = 50, OBJECTS = 1024 };

static void free_half_of_heap(size_t percent, bool in_one_piece)
{
    enum { BLOCK_BYTES = 4096, FULL_BLOCKS = 1 << 20 };
    size_t count = FULL_BLOCKS * percent / 100;
    void **blocks = checked(calloc(count, sizeof *blocks));
    for (size_t index = 0; index < count; index++)
        blocks[index] = new_filled(BLOCK_BYTES);
    for (size_t index = 0; index < count / 2; index++)
        free(blocks[in_one_piece ? index : 2 * index]);
    free(blocks);
}

static sem_t has_worked;

static void *work_then_sleep(void *seed)
{
    enum { OBJECTS_EACH = 16, STEPS = 64 };
    uint64_t state = (uintptr_t)seed;
    replace_objects(&state, new_objects(&state, OBJECTS_EACH), OBJECTS_EACH, STEPS);
    sem_post(&has_worked);
    pause();
    return NULL;
}

static void start_sleepers(size_t percent)
{
    enum { THREADS_PER_PERCENT = 100 };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 * KIB);
    errno = pthread_setattr_default_np(&attributes);
    if (errno)
        fail("pthread_setattr_default_np");
    sem_init(&has_worked, 0, 0);
    for (uintptr_t index = 0; index < percent * THREADS_PER_PERCENT; index++) {
        start_thread(work_then_sleep, (void *)index);
        wait_for(&has_worked);
    }
}

static void time_calls(double *seconds, size_t calls)
{
    static void *objects[OBJECTS];
    uint64_t state = 1;
    for (size_t call = 0; call < calls; call += 2) {
        if (call / 2 % STEPS_PER_TICK == 0)
            usleep(TICK_MICROSECONDS);
        size_t index = random_below(&state, OBJECTS), size = small_size(&state);
        double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        free(objects[index]);
        double between = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        objects[index] = checked(malloc(size));
        seconds[call + 1] = seconds_on(CLOCK_THREAD_CPUTIME_ID) - between;
        seconds[call] = between - start;
        memset(objects[index], 1, size);
    }
}

static int compare_seconds(const void *one, const void *other)
{
    double difference = *(const double *)one - *(const double *)other;
    return (difference > 0) - (difference < 0);
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(EXIT_FAILURE, "usage: pauses CASE PERCENT");
    size_t percent = parse_count(arguments[2]);
    size_t calls = percent * TICKS_PER_PERCENT * STEPS_PER_TICK * 2;
    double *seconds = new_filled(calls * sizeof *seconds);
    if (strcmp(arguments[1], "freed-alternately") == 0)
        free_half_of_heap(percent, false);
    else if (strcmp(arguments[1], "freed-in-one-piece") == 0)
        free_half_of_heap(percent, true);
    else if (strcmp(arguments[1], "sleeping-threads") == 0)
        start_sleepers(percent);
    else
        errx(EXIT_FAILURE, "no case is named '%s'", arguments[1]);
    time_calls(seconds, calls);
    qsort(seconds, calls, sizeof *seconds, compare_seconds);
    printf("%f %f\n", seconds[calls - 1 - calls / 10000] * 1e6, seconds[calls - 1] * 1e6);
    free(seconds);
    return 0;
}
