/* A service's memory follows what it holds, and not how many threads it has. */
#include "test/safety/support.h"

static void *survivors;
static uint64_t seed;

static void build_and_keep_a_little(void)
{
    void *passing = NULL;
    for (size_t total = 0; total < 4 * MIB; total += 256)
        chain_add(random_below(&seed, 30) == 0 ? &survivors : &passing, filled_block(256));
    chain_free(&passing);
}

SCENARIO(a_thread_fills_the_slabs_that_idle_ones_left)
{
    enum { THREADS = 24 };
    require_true_thread_costs();
    long before = resident_bytes();
    for (int i = 0; i < THREADS; i++)
        run_in_thread_that_stays(build_and_keep_a_little);
    CHECK_AT_MOST(resident_bytes() - before, THREADS * 4 * MIB / 4);
}

static void use_every_size_a_little(void)
{
    for (size_t size = 16; size <= 512 * KIB; size += size / 4) {
        for (int i = 0; i < 3; i++)
            free(filled_block(size));
    }
}

SCENARIO(threads_that_seldom_allocate_keep_no_chunks)
{
    enum { THREADS = 200 };
    require_true_thread_costs();
    long before = resident_bytes();
    for (int i = 0; i < THREADS; i++)
        run_in_thread_that_stays(use_every_size_a_little);
    CHECK_AT_MOST(resident_bytes() - before, THREADS * 256 * KIB);
}

static void use_many_sizes_in_a_burst(void)
{
    for (size_t size = 256; size <= 16 * KIB; size += size / 4) {
        void *chain = NULL;
        for (int i = 0; i < 1000; i++)
            chain_add(&chain, must_malloc(size));
        chain_free(&chain);
    }
}

SCENARIO(threads_that_sleep_after_a_burst_keep_a_bounded_total)
{
    enum { THREADS = 200 };
    require_true_thread_costs();
    if (!is_profiled())
        skip("the bound is profalloc's");
    if (is_rate_one())
        skip("its four million samples would be slow, and change no room");
    /* Spares each thread 8,000 page faults. Free pages are not part of the total. */
    CHECK(mallopt(M_TRIM_THRESHOLD, -1));
    for (int i = 0; i < THREADS; i++)
        run_in_thread_that_stays(use_many_sizes_in_a_burst);
    size_t racks = LESSER((size_t)sysconf(_SC_NPROCESSORS_ONLN) * 4, 64);
    struct profalloc_totals totals;
    profalloc_get_totals(&totals, sizeof totals);
    CHECK_AT_MOST(totals.in_chunks, 16 * MIB + racks * 2 * MIB + THREADS * 128 * KIB);
}

SCENARIO(one_filled_table_does_not_make_sparse_buffers_resident)
{
    void *chain = filled_block(16 * MIB);
    *(void **)chain = NULL;
    size_t size = 64 * page_size(), count = 400;
    long before = resident_bytes();
    for (size_t i = 0; i < count; i++)
        chain_add(&chain, must_malloc(size));
    CHECK_AT_MOST(resident_bytes() - before, count * size / 8);
    chain_free(&chain);
}
