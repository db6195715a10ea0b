/* Patterns of small objects on several threads. No checksum depends on the scheduling. */
#include "bench/patterns/patterns.h"

/* A set of objects, and the work that a thread is to do on it. */
struct share {
    struct object **objects;
    size_t count, steps;
    uint64_t state, sum;
};

static void *work_on_share(void *argument)
{
    struct share *share = argument;
    if (!share->objects)
        share->objects = new_objects(&share->state, share->count);
    share->sum += replace_objects(&share->state, share->objects, share->count, share->steps);
    return NULL;
}

/* Each generation's threads take over the objects that the last one left. */
static uint64_t run_generations(size_t generations, size_t threads, size_t count, size_t steps)
{
    struct share *shares = checked(calloc(threads, sizeof *shares));
    pthread_t *handles = checked(calloc(threads, sizeof *handles));
    for (size_t index = 0; index < threads; index++)
        shares[index] = (struct share){ .count = count, .steps = steps, .state = index };
    for (size_t generation = 0; generation < generations; generation++) {
        for (size_t index = 0; index < threads; index++)
            handles[index] = start_thread(work_on_share, &shares[(index + generation) % threads]);
        for (size_t index = 0; index < threads; index++)
            pthread_join(handles[index], NULL);
    }
    uint64_t sum = 0;
    for (size_t index = 0; index < threads; index++)
        sum += shares[index].sum + delete_objects(shares[index].objects, count);
    free(handles);
    free(shares);
    return sum;
}

/* About one free in four is of an object that an ended thread made. */
uint64_t thread_generations(size_t percent)
{
    enum { GENERATIONS_PER_PERCENT = 1, THREADS = 4, OBJECTS = 10000, STEPS = 40000 };
    return run_generations(percent * GENERATIONS_PER_PERCENT, THREADS, OBJECTS, STEPS);
}

uint64_t many_threads(size_t percent)
{
    enum { THREADS = 64, OBJECTS = 2000, STEPS_PER_PERCENT = 7000 };
    return run_generations(1, THREADS, OBJECTS, percent * STEPS_PER_PERCENT);
}

/* Objects cross in parcels, so that the queue costs little beside the allocator. */
enum { PARCEL_OBJECTS = 1024, QUEUE_PARCELS = 32 };

struct queue {
    sem_t filled, vacant;
    size_t parcel_count;
    struct object **parcels[QUEUE_PARCELS];
};

static void *produce(void *argument)
{
    struct queue *queue = argument;
    uint64_t state = 4;
    for (size_t index = 0; index < queue->parcel_count; index++) {
        struct object **parcel = new_objects(&state, PARCEL_OBJECTS);
        wait_for(&queue->vacant);
        queue->parcels[index % QUEUE_PARCELS] = parcel;
        sem_post(&queue->filled);
    }
    return NULL;
}

/* One thread makes every object and another frees it. */
uint64_t producer_consumer(size_t percent)
{
    enum { PARCELS_PER_PERCENT = 150 };
    struct queue queue = { .parcel_count = percent * PARCELS_PER_PERCENT };
    sem_init(&queue.filled, 0, 0);
    sem_init(&queue.vacant, 0, QUEUE_PARCELS);
    pthread_t producer = start_thread(produce, &queue);
    uint64_t sum = 0;
    for (size_t index = 0; index < queue.parcel_count; index++) {
        wait_for(&queue.filled);
        struct object **parcel = queue.parcels[index % QUEUE_PARCELS];
        sem_post(&queue.vacant);
        sum += delete_objects(parcel, PARCEL_OBJECTS);
    }
    pthread_join(producer, NULL);
    return sum;
}
