/* A block is freed again after its memory has gone back to the system. */
#include "test/safety/misuse/misuse.h"

static void free_again_after_trim(size_t size)
{
    void *chain = NULL, *middle = NULL;
    for (size_t total = 0; total < 96 * MIB; total += size) {
        chain_add(&chain, must_malloc(size));
        if (total <= 48 * MIB)
            middle = chain;
    }
    chain_free(&chain);
    malloc_trim(0);
    expect_diagnosis("* free", middle);
    free(middle);
}

MISUSE(of_a_small_block)
{
    free_again_after_trim(4000);
}

MISUSE(of_a_large_block)
{
    free_again_after_trim(300 * KIB);
}
