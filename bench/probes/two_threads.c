/* Prints how many times one thread's throughput two threads reach, at the same sites.
 * Usage: two_threads steady|growing STEPS. A growing heap keeps the object of every step. */
#include "bench/workload.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

enum { OBJECTS = 4096, REPEATS = 7 };

static size_t steps;

static void *replace_in_steady_heap(void *argument)
{
    uint64_t state = 1;
    struct object **objects = new_objects(&state, OBJECTS);
    replace_objects(&state, objects, OBJECTS, steps);
    delete_objects(objects, OBJECTS);
    return argument;
}

static void *grow_heap(void *argument)
{
    (void)argument;
    uint64_t state = 1;
    return new_objects(&state, steps);
}

static double throughput(void *(*work)(void *), size_t thread_count)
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
    if (count != 3 || (strcmp(arguments[1], "steady") != 0 && strcmp(arguments[1], "growing") != 0))
        errx(EXIT_FAILURE, "usage: two_threads steady|growing STEPS");
    void *(*work)(void *) =
        strcmp(arguments[1], "steady") == 0 ? replace_in_steady_heap : grow_heap;
    steps = parse_count(arguments[2]);
    /* Nothing that has grown is freed, so that every repeat needs new memory and sets new peaks. */
    for (int repeat = 0; repeat < REPEATS; repeat++)
        printf("%f\n", throughput(work, 2) / throughput(work, 1));
    return 0;
}
