/* A small block is freed twice, at least once by a thread that did not allocate it. */
#include "test/safety/misuse/misuse.h"

static void *block;

static void allocate(void)
{
    block = must_malloc(48);
    expect_diagnosis("double free", block);
}

static void release(void)
{
    free(block);
}

SCENARIO(by_the_owner_then_another)
{
    allocate();
    release();
    run_in_thread(release);
}

MISUSE(by_another_then_the_owner)
{
    allocate();
    run_in_thread_that_stays(release);
    release();
}

MISUSE(by_two_others)
{
    allocate();
    run_in_thread_that_stays(release);
    run_in_thread(release);
}

MISUSE(after_the_owner_has_ended)
{
    run_in_thread(allocate);
    release();
    release();
}

/* Once the first has left the owner's recent chunks, the second meets it in the slab. */
MISUSE(by_the_owner_long_before_another)
{
    void *chain = NULL;
    for (int i = 0; i < 100; i++)
        chain_add(&chain, must_malloc(48));
    allocate();
    release();
    chain_free(&chain);
    run_in_thread(release);
}
