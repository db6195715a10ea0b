/* A block with a mapping to itself is freed twice. */
#include "test/safety/misuse/misuse.h"

MISUSE(is_diagnosed)
{
    void *block = must_malloc(64 * MIB);
    expect_diagnosis("double free", block);
    free(opaque(block));
    free(block);
}
