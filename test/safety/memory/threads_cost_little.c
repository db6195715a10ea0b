/* An ended thread costs under 1 KiB beyond its live blocks, and 10,000 live threads fit. */
#include "test/safety/support.h"

#include <limits.h>
#include <sys/prctl.h>

enum { THREADS = 1600, WIDEST_WAVE = 16, LIVE_THREADS = 10000 };

static const size_t sizes[] = { 16, 64, 256, 1024 };
static atomic_long live_bytes;
static pthread_barrier_t barrier;

static void *leave_blocks(void *unused)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        free(filled_block(3 * sizes[i]));
    /* Each site that still holds a sample keeps its 320 bytes of figures, so four would not fit. */
    for (size_t i = 1; i < COUNT_OF(sizes); i += 2)
        live_bytes += (long)malloc_usable_size(filled_block(sizes[i]));
    pthread_barrier_wait(&barrier);
    return unused;
}

static void run_waves(unsigned threads, unsigned width)
{
    pthread_t wave[WIDEST_WAVE];
    for (unsigned started = 0; started < threads; started += width) {
        for (unsigned i = 0; i < width; i++)
            wave[i] = start_thread_on(NULL, 256 * KIB, leave_blocks, NULL);
        for (unsigned i = 0; i < width; i++)
            join_thread(wave[i]);
    }
}

static void check_ended_threads(unsigned width)
{
    /* One huge page is more than the limit of all the threads together. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    pthread_barrier_init(&barrier, NULL, width);
    run_waves(WIDEST_WAVE, width);
    require_true_thread_costs();
    run_waves(WARM_UP_THREADS, width);
    /* The last few threads' heaps wait for a sweep, which may or may not have come. */
    malloc_trim(0);
    long before = resident_bytes() - live_bytes;
    run_waves(THREADS, width);
    malloc_trim(0);
    CHECK_AT_MOST((resident_bytes() - live_bytes - before) / THREADS, KIB);
}

SCENARIO(ended_one_by_one)
{
    check_ended_threads(1);
}

SCENARIO(ended_in_waves)
{
    check_ended_threads(WIDEST_WAVE);
}

static void *hold_blocks(void *unused)
{
    void *chain = NULL;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        chain_add(&chain, filled_block(sizes[i]));
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    chain_free(&chain);
    return unused;
}

/* The stacks share one mapping, so any other that appears is the allocator's. */
SCENARIO(ten_thousand_at_once)
{
    enum { MOST_PAGES_EACH = 16, MOST_MAPPINGS = 1000 };
    static pthread_t threads[LIVE_THREADS];
    const unsigned count = LIVE_THREADS;
    require_true_thread_costs();
    size_t stack_size = (size_t)PTHREAD_STACK_MIN + 16 * KIB;
    char *stacks = map_guarded(count * stack_size);
    madvise(stacks, count * stack_size, MADV_NOHUGEPAGE);
    long before = resident_bytes(), mappings_before = count_mappings();
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (unsigned i = 0; i < count; i++)
        threads[i] = start_thread_on(stacks + i * stack_size, stack_size, hold_blocks, NULL);
    pthread_barrier_wait(&barrier);
    long growth = resident_bytes() - before;
    CHECK_AT_MOST(growth / count, MOST_PAGES_EACH * page_size());
    CHECK_AT_MOST(count_mappings() - mappings_before, MOST_MAPPINGS);
    pthread_barrier_wait(&barrier);
    for (unsigned i = 0; i < count; i++)
        join_thread(threads[i]);
    CHECK(munmap(stacks, count * stack_size) == 0);
    CHECK_AT_MOST(resident_bytes_after_settling(before + growth / 4) - before, growth / 4);
}
