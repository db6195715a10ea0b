/* The moment that a burst has been freed, at most 64 MiB and a quarter of the live heap stay. The
 * process need not make another call. */
#include "test/safety/support.h"

#define BURST_BYTES (160 * MIB)

static void *blocks[BURST_BYTES / 256];
static long before;

static void begin(void)
{
    require_true_thread_costs();
    if (is_rate_one())
        skip("the headers of every chunk would count");
    memset(blocks, 0, sizeof blocks);
    before = resident_bytes();
}

/* Sizes run from `size` to twice that. One block in `kept_one_in` survives, unless that is 0. */
static size_t burst(void **slots, size_t bytes, size_t size, bool is_shuffled, size_t kept_one_in)
{
    uint64_t seed = size;
    size_t count = bytes / size * 2 / 3, kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t other = is_shuffled ? random_below(&seed, i + 1) : i;
        slots[i] = slots[other];
        slots[other] = filled_block(size + random_below(&seed, size));
    }
    for (size_t i = 0; i < count; i++) {
        if (kept_one_in != 0 && i % kept_one_in == 0)
            kept += malloc_usable_size(slots[i]) + 2 * page_size();
        else
            free(slots[i]);
    }
    return kept;
}

static void check(size_t pinned)
{
    CHECK_AT_MOST(resident_bytes() - before, 64 * MIB + pinned);
}

SCENARIO(after_each_of_several_bursts)
{
    begin();
    for (size_t size = 256; size <= 16 * MIB; size *= 32) {
        for (int round = 0; round < 2; round++) {
            burst(blocks, BURST_BYTES, size, false, 0);
            check(0);
        }
    }
}

SCENARIO(after_small_blocks_are_freed_in_any_order)
{
    begin();
    burst(blocks, BURST_BYTES, 256, true, 0);
    check(0);
}

SCENARIO(around_survivors)
{
    begin();
    check(burst(blocks, BURST_BYTES, 1000, true, 100));
}

/* Either alone stays within the bound. */
static void free_thinly_and_then_wholly(size_t later_size)
{
    enum { THIN = 54 * KIB };
    const size_t later = 54 * MIB / later_size, one_in = 16 * page_size() / KIB;
    begin();
    for (size_t i = 0; i < THIN + later; i++)
        blocks[i] = filled_block(i < THIN ? KIB : later_size);
    for (size_t i = 0; i < THIN; i++)
        free(i % one_in != 0 ? blocks[i] : NULL);
    /* Survivors leave holes that are not worth purging for their own sake. */
    const size_t later_one_in = GREATER(MIB / later_size, 3);
    for (size_t i = 0; i < later; i++)
        free(i % later_one_in != 0 ? blocks[THIN + i] : NULL);
    check(THIN / one_in * page_size() + later / later_one_in * (later_size / 4 * 5 + page_size()));
}

SCENARIO(when_large_blocks_follow_thinned_slabs)
{
    free_thinly_and_then_wholly(512 * KIB);
}

SCENARIO(when_small_blocks_of_another_size_follow_thinned_slabs)
{
    free_thinly_and_then_wholly(2 * KIB);
}

static void *huge_block;

/* The huge block is live, and so raises the bound until it goes. */
static void thin_out_slabs_and_then(void (*drop)(void))
{
    const size_t count = BURST_BYTES / page_size();
    begin();
    huge_block = must_malloc(1024 * MIB);
    for (size_t i = 0; i < count; i++)
        blocks[i] = filled_block(page_size());
    for (size_t i = 0; i < count; i++)
        free(i % 16 != 0 ? blocks[i] : NULL);
    run_in_thread(drop);
    check(BURST_BYTES / 16 / 4 * 5);
}

static void free_the_huge_block(void)
{
    free(huge_block);
}

static void shrink_the_huge_block(void)
{
    huge_block = realloc(huge_block, 17 * MIB);
}

SCENARIO(when_another_thread_frees_the_last_huge_block)
{
    thin_out_slabs_and_then(free_the_huge_block);
}

SCENARIO(when_realloc_shrinks_the_last_huge_block)
{
    thin_out_slabs_and_then(shrink_the_huge_block);
}

SCENARIO(in_slabs_that_stay_more_than_half_full)
{
    const size_t size = 4 * page_size(), count = 4 * BURST_BYTES / size;
    begin();
    for (size_t i = 0; i < count; i++)
        blocks[i] = filled_block(size);
    for (size_t i = 0; i < count; i++)
        free(i % 8 < 3 ? blocks[i] : NULL);
    check(count / 8 * 5 * size / 4 * 5);
}

/* With that advice, the kernel would fill the holes between survivors again over some minutes. */
SCENARIO(and_no_mapping_asks_for_huge_pages)
{
    char line[1024];
    begin();
    burst(blocks, BURST_BYTES / 4, 1000, true, 1000);
    malloc_trim(0);
    burst(blocks, BURST_BYTES / 16, 256, false, 1);
    FILE *mappings = fopen("/proc/self/smaps", "re");
    CHECK(mappings);
    while (fgets(line, sizeof line, mappings))
        CHECK(!strstr(line, "VmFlags:") || !strstr(line, " hg"));
}

enum { THREADS = 16 };
static size_t thread_number;

static void burst_in_part(void)
{
    for (int round = 0; round < 2; round++) {
        for (size_t size = KIB; size <= 256 * KIB; size *= 4)
            burst(blocks, BURST_BYTES / THREADS, size + thread_number, false, 0);
    }
}

SCENARIO(in_a_pool_of_threads_that_then_sleep)
{
    begin();
    for (; thread_number < THREADS; thread_number++)
        run_in_thread_that_stays(burst_in_part);
    check(0);
}

SCENARIO(around_pages_that_were_freed_while_locked)
{
    begin();
    size_t count = BURST_BYTES / (4 * KIB);
    for (size_t i = 0; i < count; i++) {
        blocks[i] = filled_block(4 * KIB);
        if (i % 500 == 0 && mlock(blocks[i], 32) != 0)
            skip("memory may not be locked");
    }
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
    check(0);
    for (size_t i = 0; i < BURST_BYTES / MIB; i++)
        CHECK(!memchr(calloc(1, MIB), FILLING, MIB));
}
