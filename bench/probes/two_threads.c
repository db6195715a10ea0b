/* Prints how many times one thread's throughput two threads reach, at the same sites.
 * Usage: two_threads STEPS. */
#include "bench/workload.h"

#include <err.h>
#include <stdio.h>

enum { OBJECTS = 4096, REPEATS = 7 };

static size_t steps;

static void *work(void *argument)
{
    uint64_t state = 1;
    struct object **objects = new_objects(&state, OBJECTS);
    replace_objects(&state, objects, OBJECTS, steps);
    delete_objects(objects, OBJECTS);
    return argument;
}

static double throughput(size_t thread_count)
{
    pthread_t threads[2];
    double start = seconds_now();
    for (size_t index = 0; index < thread_count; index++)
        threads[index] = start_thread(work, NULL);
    for (size_t index = 0; index < thread_count; index++)
        pthread_join(threads[index], NULL);
    return (double)thread_count / (seconds_now() - start);
}

int main(int count, char **arguments)
{
    if (count != 2)
        errx(EXIT_FAILURE, "usage: two_threads STEPS");
    steps = parse_count(arguments[1]);
    for (int repeat = 0; repeat < REPEATS; repeat++)
        printf("%f\n", throughput(2) / throughput(1));
    return 0;
}
