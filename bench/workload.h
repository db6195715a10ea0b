/* What the benchmarks share: seeded random numbers, typical sizes, and blocks that get used. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { SIZE_TABLE_BITS = 12, PAGE_BYTES = 4096 };

extern uint16_t small_sizes[1 << SIZE_TABLE_BITS];

/* Ends the process with errno's text. */
_Noreturn void fail(const char *what);

/* The argument as a number above 0; anything else ends the process. */
size_t parse_count(const char *text);
double seconds_on(clockid_t clock);
double seconds_now(void);
size_t resident_bytes(void);
pthread_t start_thread(void *(*run)(void *), void *argument);
void wait_for(sem_t *semaphore);

/* Knuth's MMIX generator, which costs less than the fastest malloc. Any seed will do. */
static inline uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

static inline size_t random_below(uint64_t *state, size_t limit)
{
    return (size_t)(((uint64_t)next_random(state) * limit) >> 32);
}

/* From 8 bytes to 1 KiB, two thirds of them up to 64 bytes. */
static inline size_t small_size(uint64_t *state)
{
    return small_sizes[next_random(state) >> (32 - SIZE_TABLE_BITS)];
}

/* Each doubling from `least` up is equally likely. */
static inline size_t spread_size(uint64_t *state, size_t least, size_t doublings)
{
    size_t base = least << random_below(state, doublings);
    return base + random_below(state, base);
}

static inline void *checked(void *memory)
{
    if (!memory)
        fail("allocation");
    return memory;
}

static inline void *new_filled(size_t size)
{
    return memset(checked(malloc(size)), 1, size);
}

/* The start of a small object. Its last byte is written too. */
struct object {
    uint32_t size;
    uint16_t value;
};

static inline struct object *new_object(uint64_t *state)
{
    size_t size = small_size(state);
    struct object *object = checked(malloc(size));
    object->size = (uint32_t)size;
    object->value = (uint16_t)(*state >> 32);
    ((unsigned char *)object)[size - 1] = (unsigned char)size;
    return object;
}

/* Returns a sum of what the object held, for the checksum. */
static inline uint64_t delete_object(struct object *object)
{
    uint64_t sum = (uint64_t)object->value + ((unsigned char *)object)[object->size - 1];
    free(object);
    return sum;
}

struct object **new_objects(uint64_t *state, size_t count);
uint64_t delete_objects(struct object **objects, size_t count);

/* Replaces a random one of the objects, `steps` times. */
uint64_t replace_objects(uint64_t *state, struct object **objects, size_t count, size_t steps);

#endif
