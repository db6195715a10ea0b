/* Prints the MiB that a program holds, and the MiB that are resident, in a case that tempts an
 * allocator to keep much more than is held. Usage: footprint CASE PERCENT. */
#include "bench/workload.h"

#include <err.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static size_t percent;
static atomic_size_t held_bytes;
static void *volatile latest_kept; /* so that blocks which are never freed count as used */

static size_t scaled(size_t full_count)
{
    return (full_count * percent + 99) / 100;
}

static void *hold(size_t size)
{
    held_bytes += size;
    return new_filled(size);
}

static void drop(void *block, size_t size)
{
    held_bytes -= size;
    free(block);
}

/* Blocks are chained through their first bytes, so that no table adds to what is resident. */
struct link {
    struct link *next;
    size_t size;
};

/* Makes `bytes` of blocks, then frees all but a random one in `blocks_per_survivor`. */
static void burst(uint64_t seed, size_t bytes, size_t least, size_t doublings,
                  size_t blocks_per_survivor)
{
    struct link *first = NULL, **end = &first;
    for (size_t total = 0; total < bytes; end = &(*end)->next) {
        size_t size = spread_size(&seed, least, doublings);
        *end = hold(size);
        **end = (struct link){ .size = size };
        total += size;
    }
    for (struct link *block = first, *next; block; block = next) {
        next = block->next;
        if (random_below(&seed, blocks_per_survivor) != 0)
            drop(block, block->size);
    }
}

static void *serve_connection(void *seed)
{
    enum { BLOCKS = 4, SMALLEST = 16, DOUBLINGS_TO_64_KIB = 12 };
    enum { STEPS_PER_WAKING = 25, SLEEP_MICROSECONDS = 25000 };
    uint64_t state = (uintptr_t)seed;
    void *blocks[BLOCKS] = { 0 };
    size_t sizes[BLOCKS] = { 0 };
    do {
        for (int step = 0; step < STEPS_PER_WAKING; step++) {
            size_t index = random_below(&state, BLOCKS);
            drop(blocks[index], sizes[index]);
            sizes[index] = spread_size(&state, SMALLEST, DOUBLINGS_TO_64_KIB);
            blocks[index] = hold(sizes[index]);
        }
    } while (usleep(SLEEP_MICROSECONDS) == 0);
    fail("usleep");
}

static void many_threads(void)
{
    for (uintptr_t index = 0; index < scaled(500); index++)
        start_thread(serve_connection, (void *)index);
}

static sem_t turn_ended;

static void *do_job_then_idle(void *seed)
{
    burst((uintptr_t)seed, 32 * MIB, 32, 2, 100);
    sem_post(&turn_ended);
    pause();
    return NULL;
}

static void thread_pool(void)
{
    sem_init(&turn_ended, 0, 0);
    for (uintptr_t index = 0; index < scaled(48); index++) {
        start_thread(do_job_then_idle, (void *)index);
        wait_for(&turn_ended);
    }
}

/* Only the bytes that are written count as held. */
static void sparse_buffers(void)
{
    uint64_t state = 1;
    latest_kept = hold(32 * MIB);
    for (size_t index = 0; index < scaled(2000); index++) {
        size_t length = small_size(&state);
        latest_kept = memset(checked(malloc(256 * KIB)), 1, length);
        held_bytes += length;
    }
}

static void scattered_survivors(void)
{
    burst(1, scaled(256) * MIB, 512, 2, 20);
}

static void burst_beside_heap(void)
{
    for (size_t index = 0; index < scaled(2048); index++)
        latest_kept = hold(MIB);
    burst(1, scaled(512) * MIB, 4 * KIB, 2, 32);
}

/* Many allocators return memory only when they are called, and only after a delay. */
static void stay_lightly_active(void)
{
    enum { TICKS = 3000, TICK_MICROSECONDS = 1000, OBJECTS = 256, STEPS_PER_TICK = 50 };
    uint64_t state = 2;
    struct object **objects = new_objects(&state, OBJECTS);
    for (size_t tick = 0; tick < scaled(TICKS); tick++) {
        replace_objects(&state, objects, OBJECTS, STEPS_PER_TICK);
        usleep(TICK_MICROSECONDS);
    }
    delete_objects(objects, OBJECTS);
}

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    { "many-threads", many_threads },           { "thread-pool", thread_pool },
    { "sparse-buffers", sparse_buffers },       { "survivors", scattered_survivors },
    { "burst-beside-heap", burst_beside_heap },
};

int main(int count, char **arguments)
{
    if (count != 3)
        errx(EXIT_FAILURE, "usage: footprint CASE PERCENT");
    percent = parse_count(arguments[2]);
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        if (strcmp(arguments[1], cases[index].name) != 0)
            continue;
        cases[index].run();
        stay_lightly_active();
        printf("%f %f\n", (double)held_bytes / MIB, (double)resident_bytes() / MIB);
        fflush(stdout);
        _exit(EXIT_SUCCESS); /* other threads may be allocating, so no destructor is to run */
    }
    errx(EXIT_FAILURE, "no case is named '%s'", arguments[1]);
}
