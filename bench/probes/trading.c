/* Threads in a ring each serve requests: they replace some objects of their own, make and free a
 * batch, and pass a parcel to the next thread to free. Usage: trading THREADS REQUESTS, which are
 * for all threads together. */
#include "bench/workload.h"

#include <err.h>

enum { OBJECTS = 2000, REPLACED = 400, BATCH = 300, PARCEL = 100 };

struct worker {
    pthread_t thread;
    uint64_t state;
    sem_t filled, vacant;
    struct object **parcel;
    struct worker *next;
};

static size_t requests_each;

static void *serve(void *argument)
{
    struct worker *self = argument;
    struct object **objects = new_objects(&self->state, OBJECTS);
    for (size_t request = 0; request < requests_each; request++) {
        replace_objects(&self->state, objects, OBJECTS, REPLACED);
        delete_objects(new_objects(&self->state, BATCH), BATCH);
        wait_for(&self->next->vacant);
        self->next->parcel = new_objects(&self->state, PARCEL);
        sem_post(&self->next->filled);
        wait_for(&self->filled);
        delete_objects(self->parcel, PARCEL);
        sem_post(&self->vacant);
    }
    delete_objects(objects, OBJECTS);
    return NULL;
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(EXIT_FAILURE, "usage: trading THREADS REQUESTS");
    size_t threads = parse_count(arguments[1]);
    requests_each = parse_count(arguments[2]) / threads;
    struct worker *workers = checked(calloc(threads, sizeof *workers));
    for (size_t index = 0; index < threads; index++) {
        workers[index].state = index;
        workers[index].next = &workers[(index + 1) % threads];
        sem_init(&workers[index].filled, 0, 0);
        sem_init(&workers[index].vacant, 0, 1);
    }
    for (size_t index = 0; index < threads; index++)
        workers[index].thread = start_thread(serve, &workers[index]);
    for (size_t index = 0; index < threads; index++)
        pthread_join(workers[index].thread, NULL);
    free(workers);
    return 0;
}
