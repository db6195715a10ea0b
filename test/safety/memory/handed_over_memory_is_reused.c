/* What a consumer frees serves the producer again, or other threads once the producer idles. */
#include "test/safety/support.h"

#define BATCH_BYTES (1 * MIB)
enum { BATCHES = 200, QUEUE_LENGTH = 4 };

static void *queue[QUEUE_LENGTH];
static sem_t filled, emptied;

static void *make_batch(size_t size, size_t bytes)
{
    void *chain = NULL;
    for (size_t total = 0; total < bytes; total += size)
        chain_add(&chain, filled_block(size));
    return chain;
}

static void *consume(void *unused)
{
    for (int batch = 0; batch < BATCHES; batch++) {
        sem_wait(&filled);
        chain_free(&queue[batch % QUEUE_LENGTH]);
        sem_post(&emptied);
    }
    return unused;
}

SCENARIO(a_busy_producer_stays_bounded)
{
    const size_t sizes[] = { 200, 1000, 5000, 40 * KIB, 300 * KIB };
    long before = resident_bytes(), most_growth = 0;
    sem_init(&filled, 0, 0);
    sem_init(&emptied, 0, QUEUE_LENGTH);
    pthread_t consumer = start_thread(consume, NULL);
    for (size_t batch = 0; batch < BATCHES; batch++) {
        sem_wait(&emptied);
        queue[batch % QUEUE_LENGTH] = make_batch(sizes[batch % COUNT_OF(sizes)], BATCH_BYTES);
        sem_post(&filled);
        long growth = resident_bytes() - before;
        most_growth = GREATER(most_growth, growth);
    }
    join_thread(consumer);
    CHECK_AT_MOST(most_growth, 8 * BATCH_BYTES * QUEUE_LENGTH);
}

#define SHIFT_BYTES (16 * MIB)

static void produce_one_shift(void)
{
    queue[0] = make_batch(1000, SHIFT_BYTES);
}

SCENARIO(producers_that_idle_in_turn_share_their_memory)
{
    enum { PRODUCERS = 12 };
    long before = resident_bytes();
    for (int i = 0; i < PRODUCERS; i++) {
        run_in_thread_that_stays(produce_one_shift);
        chain_free(&queue[0]);
    }
    CHECK_AT_MOST(resident_bytes() - before, 4 * SHIFT_BYTES);
}
