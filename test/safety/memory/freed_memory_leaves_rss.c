/* Within two seconds of a burst being freed, a lightly active program has given at least three
 * quarters of it back to the system, whatever the sizes, the order and the threads. */
#include "test/safety/support.h"

#define BURST_BYTES (64 * MIB)
enum { MOST_BLOCKS = 300000, MIXED = 0 };

static void *blocks[MOST_BLOCKS];
static size_t block_count, block_size;
static long before, burst;
static uint64_t seed;

static void allocate_burst(void)
{
    memset(blocks, 0, sizeof blocks);
    before = resident_bytes();
    for (size_t total = 0; total < BURST_BYTES && block_count < MOST_BLOCKS;) {
        size_t size = block_size;
        if (size == MIXED)
            size = 1 + random_below(&seed, (size_t)16 << random_below(&seed, 15));
        blocks[block_count++] = filled_block(size);
        total += size;
    }
    burst = resident_bytes() - before;
}

static void free_in_order(void)
{
    for (size_t i = 0; i < block_count; i++)
        free(blocks[i]);
}

static void free_in_reverse(void)
{
    while (block_count > 0)
        free(blocks[--block_count]);
}

static void free_at_random(void)
{
    while (block_count > 0) {
        size_t i = random_below(&seed, block_count);
        free(blocks[i]);
        blocks[i] = blocks[--block_count];
    }
}

static void check_returned(void)
{
    CHECK_AT_MOST(resident_bytes_after_settling(before + burst / 4) - before, burst / 4);
}

static void check_burst(size_t size, void (*release)(void))
{
    block_size = size;
    allocate_burst();
    release();
    check_returned();
}

SCENARIO(tiny_blocks_in_order)
{
    check_burst(64, free_in_order);
}

SCENARIO(small_blocks_at_random)
{
    check_burst(500, free_at_random);
}

SCENARIO(medium_blocks_in_reverse)
{
    check_burst(20 * KIB, free_in_reverse);
}

SCENARIO(large_blocks_at_random)
{
    check_burst(300 * KIB, free_at_random);
}

SCENARIO(huge_blocks_in_order)
{
    check_burst(4 * MIB, free_in_order);
}

SCENARIO(a_few_huge_blocks)
{
    check_burst(BURST_BYTES / 3, free_in_order);
}

SCENARIO(mixed_sizes_at_random)
{
    check_burst(MIXED, free_at_random);
}

static void free_all_but_a_few(void)
{
    enum { SURVIVORS = 32 };
    for (size_t i = 0; i < block_count; i++) {
        if (i % (block_count / SURVIVORS) != 0)
            free(blocks[i]);
    }
}

SCENARIO(around_a_few_survivors)
{
    check_burst(500, free_all_but_a_few);
}

static void free_all_but_a_tenth(void)
{
    for (size_t i = 0; i < block_count; i++) {
        if (i % 10 != 0)
            free(blocks[i]);
    }
}

SCENARIO(around_medium_survivors_in_every_slab)
{
    block_size = GREATER(16 * KIB, page_size());
    allocate_burst();
    free_all_but_a_tenth();
    check_returned();
    for (size_t i = 0; i < block_count; i += 10)
        check_filled(blocks[i], block_size, FILLING);
}

static void free_all_but_a_hundredth(void)
{
    for (size_t i = 0; i < block_count; i++) {
        if (i % 100 != 0)
            free(blocks[i]);
    }
}

SCENARIO(around_small_survivors_in_every_slab)
{
    if (page_size() > 4 * KIB)
        skip("a slab has too few pages");
    check_burst(500, free_all_but_a_hundredth);
}

SCENARIO(beside_a_heap_that_is_much_larger)
{
    void *heap = NULL;
    for (size_t total = 0; total < 8 * BURST_BYTES; total += MIB)
        chain_add(&heap, must_malloc(MIB));
    check_burst(GREATER(8 * KIB, page_size()), free_all_but_a_tenth);
    chain_free(&heap);
}

SCENARIO(of_a_thread_that_has_ended)
{
    run_in_thread(allocate_burst);
    free_at_random();
    check_returned();
}

static void allocate_and_free(void)
{
    allocate_burst();
    free_at_random();
}

SCENARIO(of_a_thread_that_freed_it_and_idles)
{
    run_in_thread_that_stays(allocate_and_free);
    check_returned();
}

SCENARIO(of_an_idle_producer)
{
    block_size = 500;
    run_in_thread_that_stays(allocate_burst);
    free_in_order();
    check_returned();
}

SCENARIO(of_an_idle_producer_and_an_idle_consumer)
{
    run_in_thread_that_stays(allocate_burst);
    run_in_thread_that_stays(free_at_random);
    check_returned();
}

static void check_returned_using_one_size(size_t size, void (*release)(void))
{
    /* A call pays for one step, and an emulator needs some 30 steps. */
    enum { TICKS = 100, TICK_MICROSECONDS = 20000 };
    block_size = size;
    allocate_burst();
    /* A size that is in heavy use takes no slow path of its own accord. */
    for (int i = 0; i < 100000; i++)
        free(must_malloc(32));
    release();
    for (int tick = 0; tick < TICKS && resident_bytes() > before + burst / 4; tick++) {
        free(must_malloc(32));
        usleep(TICK_MICROSECONDS);
    }
    CHECK_AT_MOST(resident_bytes() - before, burst / 4);
}

SCENARIO(in_a_program_that_then_uses_one_size_only)
{
    check_returned_using_one_size(500, free_in_order);
}

SCENARIO(around_survivors_in_a_program_that_then_uses_one_size_only)
{
    check_returned_using_one_size(64 * KIB, free_all_but_a_tenth);
}

static pthread_barrier_t all_threads;

static void *allocate_free_and_idle(void *unused)
{
    void *chain = NULL;
    for (size_t total = 0; total < MIB; total += 500)
        chain_add(&chain, filled_block(500));
    pthread_barrier_wait(&all_threads);
    pthread_barrier_wait(&all_threads);
    chain_free(&chain);
    pthread_barrier_wait(&all_threads);
    pause();
    return unused;
}

SCENARIO(as_a_crowd_frees_it_with_no_allocation_after)
{
    enum { THREADS = 100 };
    require_true_thread_costs();
    before = resident_bytes();
    pthread_barrier_init(&all_threads, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        start_thread(allocate_free_and_idle, NULL);
    pthread_barrier_wait(&all_threads);
    burst = resident_bytes() - before;
    pthread_barrier_wait(&all_threads);
    pthread_barrier_wait(&all_threads);
    CHECK_AT_MOST(resident_bytes() - before, burst / 2);
}

/* Too little to fill a slab of any size, so all of it stays with the thread. Each keeps a block. */
enum { CROWD = 48 };
static void *keepsakes[CROWD];
static size_t keepsake_count;

static void allocate_a_share(void)
{
    void *chain = NULL;
    for (size_t size = 64; size <= 64 * KIB; size += size / 4) {
        for (size_t total = 0; total < GREATER(40 * KIB, 3 * size); total += size)
            chain_add(&chain, filled_block(size));
    }
    blocks[block_count++] = chain;
    keepsakes[keepsake_count++] = filled_block(500);
}

SCENARIO(of_a_crowd_of_idle_threads)
{
    require_true_thread_costs();
    before = resident_bytes();
    for (int i = 0; i < CROWD; i++)
        run_in_thread_that_stays(allocate_a_share);
    burst = resident_bytes() - before;
    while (block_count > 0)
        chain_free(&blocks[--block_count]);
    check_returned();
    while (keepsake_count > 0)
        check_filled(keepsakes[--keepsake_count], 500, FILLING);
}

SCENARIO(a_hole_that_is_too_short_does_not_raise_the_peak)
{
    require_true_thread_costs();
    void *heap[] = { filled_block(30 * MIB), filled_block(30 * MIB), filled_block(30 * MIB) };
    void *first = filled_block(8 * MIB), *fence = filled_block(MIB);
    before = resident_bytes();
    free(first);
    void *longer = filled_block(9 * MIB);
    CHECK_AT_MOST(resident_bytes() - before, 7 * MIB);
    free(longer);
    free(fence);
    for (size_t i = 0; i < COUNT_OF(heap); i++)
        free(heap[i]);
}
