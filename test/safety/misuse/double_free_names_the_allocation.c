/* The diagnosis of a double free is followed by the stack that allocated the block. */
#include "test/safety/support.h"

SCENARIO_AT_RATE_ONE(of_a_small_block)
{
    void *block = must_malloc(48);
    expect_diagnosis_naming("double free", block, __func__);
    free(opaque(block));
    free(block);
}
