/* Programs that must not take page faults tell malloc to keep its memory, or lock it. */
#include "test/safety/support.h"

#include <limits.h>
#include <sys/resource.h>

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static void *allocate_burst(size_t bytes, size_t size)
{
    void *chain = NULL;
    for (size_t total = 0; total < bytes; total += size)
        chain_add(&chain, filled_block(size));
    return chain;
}

SCENARIO(a_reserve_of_any_size_stays_and_serves_every_size)
{
    const size_t reserve = 200 * MIB;
    require_true_thread_costs();
    CHECK(mallopt(M_MMAP_MAX, 0) && mallopt(M_TRIM_THRESHOLD, -1));
    free(filled_block(reserve));
    /* This takes all of its two seconds, in which the reserve would age. */
    CHECK(resident_bytes_after_settling((long)reserve / 2) > (long)reserve);
    long before = page_faults();
    for (size_t size = 20 * KIB; size <= reserve / 2; size *= 8) {
        void *chain = allocate_burst(reserve / 4, size);
        chain_free(&chain);
    }
    CHECK_AT_MOST(page_faults() - before, 300);
}

SCENARIO(neither_a_hopeless_size_nor_a_move_returns_the_reserve)
{
    const size_t reserve = 24 * MIB;
    require_true_thread_costs();
    CHECK(mallopt(M_TRIM_THRESHOLD, -1));
    free(filled_block(reserve));
    long before = resident_bytes();
    CHECK(opaque(malloc(((size_t)1 << 48) - MIB)) == NULL);
    free(realloc(aligned_alloc(4 * MIB, 4 * MIB), 5 * MIB));
    CHECK_AT_MOST(before - resident_bytes(), reserve / 4);
}

SCENARIO(a_burst_leaves_locked_memory)
{
    const size_t burst = 64 * MIB;
    struct rlimit limit;
    require_true_thread_costs();
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if ((geteuid() != 0 && limit.rlim_cur < 4 * burst) || mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        skip("this much memory may not be locked");
    long before = resident_bytes();
    for (size_t size = 4 * KIB; size <= 4 * MIB; size *= 32) {
        void *chain = allocate_burst(burst, size);
        chain_free(&chain);
        long goal = before + (long)burst / 4;
        CHECK_AT_MOST(resident_bytes_after_settling(goal), goal);
    }
}

SCENARIO(a_small_daemon_can_lock_its_memory_under_the_usual_limit)
{
    enum { NOBODY = 65534 };
    require_true_thread_costs();
    if (!__GLIBC_PREREQ(2, 34))
        skip("the gaps between the segments of glibc's own libraries exceed the limit");
    filled_block(MIB);
    if (page_size() != 4 * KIB ||
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 8 * MIB, 8 * MIB }) != 0 ||
        (geteuid() == 0 && setuid(NOBODY) != 0))
        skip("the usual limit cannot be had");
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    for (size_t i = 0; i < 2000; i++)
        filled_block(16 + i % 500);
}

SCENARIO(a_huge_temporary_in_a_loop_stays_resident)
{
    const size_t size = 40 * MIB;
    require_true_thread_costs();
    long fewest = LONG_MAX;
    for (int round = 0; round < 10; round++) {
        long before = page_faults();
        free(filled_block(size));
        fewest = LESSER(fewest, page_faults() - before);
    }
    CHECK_AT_MOST(fewest, 10);
}
