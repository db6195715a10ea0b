/* A long mixed load: threads trade blocks of every size while others report, fork, start and end.
 * Each block is checked before it is freed, and RSS must stay flat. The argument is in seconds. */
#include "test/safety/support.h"

enum { SLOTS = 20000, WORKERS = 3, STEPS = 2000, PERIODS = 20, SHORTEST_SECONDS = 10 };

/* Opens each block. The rest of the block is filled with a mark that follows from its size. */
struct label {
    size_t size;
};

static struct label *_Atomic slots[SLOTS];
static _Atomic uint64_t next_seed, operations, reports, forks, threads;

static unsigned char mark_for(size_t size)
{
    return (unsigned char)(hash_word(size) >> 56);
}

/* Mostly small. One in a hundred reaches 256 KiB, and one in 20,000 reaches 8 MiB. */
static size_t draw_size(uint64_t *state)
{
    size_t draw = random_below(state, 20000);
    size_t limit = draw == 0 ? 8 * MIB : draw < 200 ? 256 * KIB : (size_t)16 << draw % 10;
    return sizeof(struct label) + random_below(state, limit);
}

static struct label *replace(struct label *old, uint64_t *state)
{
    enum { BY_CALLOC, BY_MEMALIGN, BY_REALLOC, WAYS = 8, PATH_DEPTH = 6 };
    size_t size = draw_size(state), old_size = old ? old->size : sizeof *old;
    size_t way = random_below(state, WAYS);
    struct label *block;
    if (old)
        check_filled(old + 1, old_size - sizeof *old, mark_for(old_size));
    if (way == BY_REALLOC) {
        block = realloc(old, size);
        CHECK(block);
        check_filled(block + 1, LESSER(size, old_size) - sizeof *block, mark_for(old_size));
    } else {
        free(old);
        block = way == BY_CALLOC     ? calloc(1, size)
                : way == BY_MEMALIGN ? memalign((size_t)16 << random_below(state, 9), size)
                                     : malloc_by_path(size, (unsigned)size, PATH_DEPTH);
        CHECK(block);
        if (way == BY_CALLOC)
            check_filled(block, size, 0);
    }
    block->size = size;
    memset(block + 1, mark_for(size), size - sizeof *block);
    return block;
}

static void trade(void)
{
    uint64_t state = hash_word(++next_seed);
    for (int step = 0; step < STEPS; step++) {
        struct label *_Atomic *slot = &slots[random_below(&state, SLOTS)];
        free(atomic_exchange(slot, replace(atomic_exchange(slot, NULL), &state)));
    }
    operations += STEPS;
}

static void trade_in_short_threads(void)
{
    run_in_thread(trade);
    run_in_c11_thread(trade);
    threads += 2;
}

static void trade_in_a_child(void)
{
    run_in_child(trade_in_short_threads);
    forks++;
    usleep(200000);
}

static void report_and_mark(void)
{
    report();
    if (is_profiled())
        profalloc_mark();
    reports++;
    usleep(200000);
}

static int compare_longs(const void *left, const void *right)
{
    return (*(const long *)left > *(const long *)right) -
           (*(const long *)left < *(const long *)right);
}

static long median(long *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_longs);
    return values[count / 2];
}

/* The watchdog allows for one reading at a time. */
static long mean_resident_bytes(long milliseconds)
{
    enum { READING_MILLISECONDS = 100 };
    long sum = 0, readings = milliseconds / READING_MILLISECONDS;
    for (long i = 0; i < readings; i++) {
        alarm(WATCHDOG_SECONDS);
        usleep(READING_MILLISECONDS * 1000);
        sum += resident_bytes();
    }
    return sum / GREATER(readings, 1);
}

SCENARIO(rss_stays_flat)
{
    char *rest = "";
    long seconds = scenario_argument ? strtol(scenario_argument, &rest, 10) : 0, resident[PERIODS];
    if (seconds < SHORTEST_SECONDS || *rest != '\0')
        fail("the soak needs a whole number of seconds, at least %d", SHORTEST_SECONDS);
    for (int i = 0; i < WORKERS; i++)
        repeat_in_thread(trade);
    repeat_in_thread(trade_in_short_threads);
    repeat_in_thread(trade_in_a_child);
    repeat_in_thread(report_and_mark);
    for (int period = 0; period < PERIODS; period++) {
        resident[period] = mean_resident_bytes(seconds * 1000 / PERIODS);
        dprintf(STDOUT_FILENO,
                "%3d%%: RSS %ld MiB; %lu blocks, %lu threads, %lu forks, %lu reports\n",
                (period + 1) * 100 / PERIODS, resident[period] >> 20, operations, threads, forks,
                reports);
    }
    stop_repeating();
    /* The first quarter fills the slots and the caches. */
    const size_t quarter = PERIODS / 4;
    long second_quarter = median(resident + quarter, quarter);
    long last_quarter = median(resident + 3 * quarter, quarter);
    CHECK_AT_MOST(last_quarter, second_quarter + second_quarter / 10);
}
