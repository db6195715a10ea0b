/* Freeing every other block of a large heap does not leave one kernel mapping per survivor, which
 * would exhaust vm.max_map_count at scale. */
#include "test/safety/support.h"

enum { MOST_BLOCKS = 3000, SURVIVORS_PER_MAPPING = 5 };

static void check_survivors(size_t count, size_t size, size_t alignment)
{
    static void *blocks[MOST_BLOCKS];
    long before = count_mappings();
    for (size_t i = 0; i < count; i++)
        CHECK(posix_memalign(&blocks[i], alignment, size) == 0);
    for (size_t i = 0; i < count; i += 2)
        free(blocks[i]);
    malloc_trim(0);
    CHECK_AT_MOST(count_mappings() - before, count / 2 / SURVIVORS_PER_MAPPING);
    for (size_t i = 1; i < count; i += 2)
        free(blocks[i]);
}

SCENARIO(medium_survivors)
{
    check_survivors(MOST_BLOCKS, 40 * KIB, 16);
}

SCENARIO(large_survivors)
{
    check_survivors(MOST_BLOCKS, 300 * KIB, 16);
}

SCENARIO(megabyte_survivors)
{
    check_survivors(MOST_BLOCKS / 3, MIB + 1, 16);
}

SCENARIO(small_survivors_with_a_wide_alignment)
{
    check_survivors(MOST_BLOCKS, 100, 128 * KIB);
}

SCENARIO(with_huge_blocks_that_were_shrunk_to_fit)
{
    enum { COUNT = 1000 };
    void *chain = NULL;
    long before = count_mappings();
    for (int i = 0; i < COUNT; i++)
        chain_add(&chain, realloc(must_malloc(48 * MIB), 100 * KIB));
    CHECK_AT_MOST(count_mappings() - before, COUNT / 10);
    chain_free(&chain);
}
