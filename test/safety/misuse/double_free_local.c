/* A small block is freed twice by the thread that allocated it. */
#include "test/safety/support.h"

static void free_twice_after(int allocations)
{
    for (int i = 0; i < allocations; i++)
        free(must_malloc(48));
    void *block = must_malloc(48), *neighbour = must_malloc(48);
    expect_diagnosis("double free", block);
    free(opaque(block));
    free(neighbour);
    free(block);
}

SCENARIO(in_a_new_process)
{
    free_twice_after(0);
}

SCENARIO(once_most_blocks_go_unsampled)
{
    free_twice_after(100000);
}
