/* A pointer into the middle of a live block is freed. */
#include "test/safety/misuse/misuse.h"

static void free_inside(size_t size, size_t offset)
{
    char *block = must_malloc(size);
    expect_diagnosis_naming("invalid free", block + offset, "must_malloc");
    free(opaque(block + offset));
}

MISUSE(by_one_byte)
{
    free_inside(48, 1);
}

MISUSE(of_a_small_block)
{
    free_inside(48, 16);
}

MISUSE(of_a_large_block)
{
    free_inside(300 * KIB, 128 * KIB);
}

MISUSE(of_a_huge_block)
{
    free_inside(64 * MIB, 4 * KIB);
}

MISUSE(far_into_a_huge_block)
{
    free_inside(256 * MIB, 200 * MIB);
}

static void *release(void *pointer)
{
    free(pointer);
    return NULL;
}

MISUSE(by_another_thread)
{
    char *block = must_malloc(48);
    expect_diagnosis("invalid free", block + 16);
    join_thread(start_thread(release, block + 16));
}
