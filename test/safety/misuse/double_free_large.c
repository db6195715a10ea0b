/* A block with a slab to itself is freed twice. */
#include "test/safety/misuse/misuse.h"

MISUSE(is_diagnosed)
{
    void *block = must_malloc(300 * KIB);
    expect_diagnosis("double free", block);
    free(opaque(block));
    free(block);
}
