/* A child that is forked while other threads are inside malloc, a report or libc's locks can
 * allocate, free their blocks, start threads, fork and report. */
#include "test/safety/support.h"

enum { WORKERS = 3, FORKS = 20, SLOTS = 64, SLOT_SIZE = 100 };

static void *_Atomic slots[SLOTS];

/* Each block is freed by whichever thread comes next. */
static void trade_blocks(void)
{
    for (int i = 0; i < SLOTS; i++) {
        void *block = atomic_exchange(&slots[i], filled_block((size_t)SLOT_SIZE << i % 8));
        if (block)
            check_filled(block, SLOT_SIZE, FILLING);
        free(block);
    }
    churn();
}

static void use_heap(void)
{
    trade_blocks();
    run_in_thread(trade_blocks);
}

static void use_heap_and_report(void)
{
    use_heap();
    run_in_child(use_heap);
    report();
}

static void fork_often(void)
{
    for (int i = 0; i < FORKS; i++)
        run_in_child(use_heap);
    run_in_child(use_heap_and_report);
}

static void fork_beside(void (*step)(void), int threads)
{
    for (int i = 0; i < threads; i++)
        repeat_in_thread(step);
    fork_often();
    stop_repeating();
}

SCENARIO(from_the_main_thread)
{
    fork_beside(trade_blocks, WORKERS);
}

static void fork_once(void)
{
    run_in_child(use_heap);
}

SCENARIO(from_several_threads_at_once)
{
    repeat_in_thread(trade_blocks);
    fork_beside(fork_once, 2);
}

SCENARIO(from_a_thread_that_never_allocated)
{
    repeat_in_thread(trade_blocks);
    for (int i = 0; i < FORKS; i++)
        run_in_c11_thread(fork_once);
    stop_repeating();
}

SCENARIO(while_others_report)
{
    repeat_in_thread(trade_blocks);
    fork_beside(report, 2);
}

/* With no addr2line to wait for, every child can take a snapshot while others are in mid-dump. */
SCENARIO(while_others_dump_and_each_child_does)
{
    repeat_in_thread(trade_blocks);
    repeat_in_thread(report);
    repeat_in_thread(report);
    for (int i = 0; i < FORKS; i++)
        run_in_child(report);
    stop_repeating();
}

static void trade_in_a_new_thread(void)
{
    run_in_thread(trade_blocks);
}

SCENARIO(while_threads_start_and_end)
{
    fork_beside(trade_in_a_new_thread, 2);
}

static void trim(void)
{
    free(realloc(must_malloc(5 * MIB), 20 * MIB));
    malloc_trim(0);
}

SCENARIO(while_memory_is_mapped_and_returned)
{
    repeat_in_thread(trade_blocks);
    fork_beside(trim, 1);
}

static FILE *stream;

static void allocate_under_stream_lock(void)
{
    flockfile(stream);
    churn();
    funlockfile(stream);
    usleep(100); /* The lock is not fair. */
}

static void flush_all(void)
{
    fflush(NULL);
}

/* fork takes the list of streams after the handlers. Its holder waits for a stream, whose holder
 * waits for malloc, as getline does. */
SCENARIO(while_others_hold_stdio_locks)
{
    stream = fopen("/dev/null", "we");
    repeat_in_thread(allocate_under_stream_lock);
    fork_beside(flush_all, 1);
}

/* The child has one thread, so what the others had cached must serve it or go back. */
static long resident_before;
static void *burst;

static void allocate_burst(void)
{
    for (size_t total = 0; total < 64 * MIB; total += 500)
        chain_add(&burst, filled_block(500));
}

static void free_burst(void)
{
    const long limit = 16 * MIB;
    chain_free(&burst);
    CHECK_AT_MOST(resident_bytes_after_settling(resident_before + limit) - resident_before, limit);
}

SCENARIO(the_child_releases_the_blocks_of_vanished_threads)
{
    resident_before = resident_bytes();
    run_in_thread_that_stays(allocate_burst);
    run_in_child(free_burst);
}
