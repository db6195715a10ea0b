/* realloc is given a block that was freed, or something that is no block. */
#include "test/safety/misuse/misuse.h"

static void realloc_freed(size_t size, size_t new_size)
{
    void *block = must_malloc(size);
    expect_diagnosis("* realloc", block);
    free(opaque(block));
    fail("realloc returned %p", realloc(block, new_size));
}

MISUSE(of_a_freed_block_to_the_same_size)
{
    realloc_freed(48, 48);
}

MISUSE(of_a_freed_block_to_a_larger_size)
{
    realloc_freed(48, 5000);
}

MISUSE(of_a_freed_large_block)
{
    realloc_freed(300 * KIB, 400 * KIB);
}

MISUSE(of_an_interior_pointer)
{
    char *block = must_malloc(48);
    expect_diagnosis("invalid realloc", block + 16);
    fail("realloc returned %p", realloc(opaque(block + 16), 20));
}

MISUSE(of_a_local_variable)
{
    _Alignas(16) char local[32] = "";
    expect_diagnosis("invalid realloc", local);
    fail("realloc returned %p", realloc(opaque(local), 100));
}
