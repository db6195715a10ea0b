/* The pages that become resident and that the program never touched come to at most 8 MiB plus a
 * tenth of those that it did. */
#include "test/safety/support.h"

static long before;
static size_t touched;

static void begin(void)
{
    require_true_thread_costs();
    /* A heap that has been seen to fill its memory, with chunks small and large. */
    for (size_t size = 64; size <= 4 * MIB; size *= 16) {
        void *chain = NULL;
        for (size_t total = 0; total < 8 * MIB; total += size)
            chain_add(&chain, filled_block(size));
    }
    before = resident_bytes();
}

static char *touch(char *block, size_t offset)
{
    CHECK(block);
    block[offset] = 1;
    touched += page_size();
    return block;
}

static void check(void)
{
    CHECK_AT_MOST(resident_bytes() - before - (long)touched, 8 * MIB + touched / 10);
}

SCENARIO(in_blocks_touched_at_the_start_and_the_middle)
{
    begin();
    for (size_t size = 32 * KIB; size <= 128 * MIB; size *= 4) {
        for (int i = 0; i < 100; i++)
            touch(touch(malloc(size), 0), size / 2);
    }
    check();
}

SCENARIO(in_stacks_that_are_touched_at_the_top)
{
    begin();
    for (size_t size = 8 * KIB; size <= 64 * KIB; size *= 2) {
        for (int i = 0; i < 2000; i++)
            touch(malloc(size), size - 1);
    }
    check();
}

SCENARIO(in_sizes_that_the_program_has_been_seen_to_fill)
{
    begin();
    for (int round = 0; round < 4; round++) {
        for (size_t size = 8 * KIB; size <= 64 * KIB; size *= 2) {
            for (size_t total = 0; total < 5 * MIB; total += size, touched += size)
                filled_block(size);
            for (size_t total = 0; total < 20 * MIB; total += size)
                touch(malloc(size), size / 2);
        }
    }
    check();
}

static void fill_blocks(size_t size, size_t bytes)
{
    for (size_t total = 0; total < bytes; total += size, touched += size)
        filled_block(size);
}

static void start_a_second_slab_of_each_size(void)
{
    fill_blocks(KIB, MIB + 128 * KIB);
    for (size_t size = 256; size <= 4 * KIB; size += (size_t)1 << (61 - __builtin_clzll(size)))
        fill_blocks(size, 64 * KIB + size);
    for (size_t size = 80; size < 256; size += 16)
        fill_blocks(size, 64 * KIB + size);
}

SCENARIO(in_slabs_that_many_threads_have_only_begun)
{
    begin();
    for (int i = 0; i < 8; i++)
        run_in_thread_that_stays(start_a_second_slab_of_each_size);
    check();
}

SCENARIO(through_calloc_of_new_and_of_reused_memory)
{
    static char *blocks[600];
    begin();
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < COUNT_OF(blocks); i++) {
            size_t size = 16 * KIB << i % 8;
            free(blocks[i]);
            blocks[i] = calloc(1, size);
            CHECK(blocks[i] && blocks[i][0] == 0);
            touch(blocks[i], 0);
        }
    }
    check();
}

SCENARIO(through_a_realloc_that_moves)
{
    static char *blocks[100];
    begin();
    for (size_t size = 32 * KIB; size <= 2 * MIB; size *= 2) {
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            blocks[i] = touch(realloc(blocks[i], size), 0);
    }
    check();
}
