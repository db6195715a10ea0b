/* Patterns of small objects on one thread. */
#include "bench/patterns/patterns.h"

#include <stdbool.h>
#include <sys/mman.h>

/* Temporaries: each is freed before the next is made. */
uint64_t hot_pairs(size_t percent)
{
    enum { PAIRS_PER_PERCENT = 400000 };
    uint64_t state = 1, sum = 0;
    for (size_t pair = 0; pair < percent * PAIRS_PER_PERCENT; pair++) {
        struct object *object = new_object(&state);
        __asm__ volatile("" : : "r"(object) : "memory"); /* keeps the stores and the loads */
        sum += delete_object(object);
    }
    return sum;
}

/* Builds and tears down structures of 64 to 65,536 objects. */
static uint64_t batches(size_t percent, bool in_reverse)
{
    enum { OBJECTS_PER_PERCENT = 180000, SMALLEST_BATCH = 64, DOUBLINGS = 10 };
    static struct object *batch[SMALLEST_BATCH << DOUBLINGS];
    uint64_t state = 2, sum = 0;
    for (size_t made = 0; made < percent * OBJECTS_PER_PERCENT;) {
        size_t count = spread_size(&state, SMALLEST_BATCH, DOUBLINGS);
        for (size_t index = 0; index < count; index++)
            batch[index] = new_object(&state);
        for (size_t index = 0; index < count; index++)
            sum += delete_object(batch[in_reverse ? count - 1 - index : index]);
        made += count;
    }
    return sum;
}

uint64_t batches_in_order(size_t percent)
{
    return batches(percent, false);
}

uint64_t batches_in_reverse(size_t percent)
{
    return batches(percent, true);
}

static uint64_t random_replacement(size_t count, size_t steps)
{
    uint64_t state = 3;
    struct object **objects = new_objects(&state, count);
    uint64_t sum = replace_objects(&state, objects, count, steps);
    return sum + delete_objects(objects, count);
}

uint64_t random_small_heap(size_t percent)
{
    enum { OBJECTS = 4096, STEPS_PER_PERCENT = 250000 };
    return random_replacement(OBJECTS, percent * STEPS_PER_PERCENT);
}

/* The mean object is 100 bytes, so the full heap is 100 MiB. */
uint64_t random_large_heap(size_t percent)
{
    enum { OBJECTS_PER_PERCENT = 10500, STEPS_PER_PERCENT = 20000 };
    return random_replacement(percent * OBJECTS_PER_PERCENT, percent * STEPS_PER_PERCENT);
}

/* As in a service that maps a database: the slabs in use lie beyond 64 GiB of other addresses, and
 * beyond the room that the allocator had on this side. */
uint64_t random_distant_heap(size_t percent)
{
    enum { BALLAST_OBJECTS = 200000 };
    uint64_t state = 8;
    struct object **nearby = new_objects(&state, 1);
    for (int piece = 0; piece < 64; piece++) {
        if (mmap(NULL, 1024 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) ==
            MAP_FAILED)
            fail("mmap");
    }
    struct object **ballast = new_objects(&state, BALLAST_OBJECTS);
    uint64_t sum = random_small_heap(percent);
    return sum + delete_objects(ballast, BALLAST_OBJECTS) + delete_objects(nearby, 1);
}
