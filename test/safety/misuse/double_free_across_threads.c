/* A small block is freed twice, at least once by a thread that did not allocate it. */
#include "test/safety/support.h"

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

SCENARIO(by_another_then_the_owner)
{
    allocate();
    run_in_thread_that_stays(release);
    release();
}

SCENARIO(by_two_others)
{
    allocate();
    run_in_thread_that_stays(release);
    run_in_thread(release);
}

SCENARIO(after_the_owner_has_ended)
{
    run_in_thread(allocate);
    release();
    release();
}
