/* A small block is freed twice by the thread that allocated it. */
#include "test/safety/misuse/misuse.h"

static void free_twice_around(int others)
{
    void *chain = NULL;
    for (int i = 0; i < others; i++)
        chain_add(&chain, must_malloc(48));
    void *block = must_malloc(48);
    expect_diagnosis("double free", block);
    free(opaque(block));
    chain_free(&chain);
    free(block);
}

MISUSE(in_a_row)
{
    free_twice_around(0);
}

MISUSE(around_one_other)
{
    free_twice_around(1);
}

MISUSE(around_more_than_a_thread_keeps)
{
    free_twice_around(100);
}
