/* Draws heaps of many shapes at the default rate, each in a child of its own, and holds the figures
 * to the truth that the child kept. The seed is fixed. TRIALS=1000 gives a closer measure. */
#include "profile/command/growth/merge.h"
#include "profile/record/sampler.h"
#include "profile/runtime/dump/dump.h"
#include "profile/support/options.h"
#include "test/support/support.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RATE = 512 * KIB, SITES = 4, TOTAL = SITES, MOST_BLOCKS = 1 << 20, MOST_SAMPLES = 1 << 14 };
enum figure { LIVE, PEAK, GROWTH, LEAKED, FIGURES };
static const char *const tags[SITES] = { "a", "b", "c", "d" };

/* The child's heap, and the truth about it. The last site is the one that leaks. */
static struct block {
    void *address;
    uint32_t size, site;
} blocks[MOST_BLOCKS];
static size_t block_count;
static double truth[FIGURES][SITES + 1];
static uint64_t seed;

/* Shared with the children. Of each pair, the first is for the sites and the second for totals. */
static struct {
    unsigned covered[FIGURES][2], judged[FIGURES][2];
    double margins[FIGURES], truths[FIGURES], worst_error;
    char flaw[200];
} * score;

static size_t between(size_t least, size_t most)
{
    return least + next_random(&seed) % (most - least + 1);
}

static void resize(struct block *block, uint32_t site, size_t size)
{
    PROFALLOC_SCOPED_TAG(tags[site]);
    block->address = size != 0 ? realloc(block->address, size) : (free(block->address), NULL);
    truth[LIVE][block->site] -= block->size;
    truth[LIVE][site] += (double)size;
    truth[LIVE][TOTAL] += (double)size - block->size;
    *block = (struct block){ block->address, (uint32_t)size, site };
    if (truth[LIVE][TOTAL] > truth[PEAK][TOTAL])
        memcpy(truth[PEAK], truth[LIVE], sizeof *truth);
}

static void fill(uint32_t site, size_t bytes, size_t smallest, size_t largest)
{
    for (size_t done = 0; done < bytes; done += blocks[block_count++].size)
        resize(&blocks[block_count], site, between(smallest, largest));
}

static void free_from(size_t first)
{
    for (; block_count > first; block_count--)
        resize(&blocks[block_count - 1], 0, 0);
}

static void mixed_sizes(void)
{
    for (uint32_t site = 0; site < SITES; site++)
        fill(site, between(MIB / 2, 12 * MIB), 1, (size_t)256 << between(1, 10));
}

static void tiny_sizes(void)
{
    fill(0, between(MIB / 4, MIB), 2, 10);
    fill(1, between(MIB, 3 * MIB), 32, 32);
    fill(2, between(MIB / 4, MIB), 1, 48);
    fill(3, between(MIB / 16, MIB / 2), 17, 17);
}

static void one_size_for_all(void)
{
    size_t size = between(200, 3000);
    for (uint32_t site = 0; site < SITES; site++)
        fill(site, between(MIB / 8, 16 * MIB >> site), size, size);
}

static void large_and_small(void)
{
    fill(0, 30 * MIB, 300 * KIB, 3 * MIB);
    fill(1, between(1, 8) * MIB, 256 * KIB, 256 * KIB);
    fill(2, 100 * KIB, 16, 16);
    fill(3, between(1, 4) * MIB, 100, 100 * KIB);
}

static void spike_and_churn(void)
{
    size_t first = block_count;
    fill(0, between(4, 16) * MIB, 400, 900);
    fill(3, between(1, 3) * MIB, 700, 700);
    size_t last = block_count;
    fill(1, between(2, 20) * MIB, 100, 5000);
    free_from(last);
    for (size_t i = first; i < last; i += 2) {
        resize(&blocks[i], 0, 0);
        resize(&blocks[i], 2, between(400, 900));
    }
}

static void reallocs(void)
{
    size_t first = block_count;
    fill(0, 400 * KIB, 50, 150);
    for (uint32_t site = 1; site < SITES; site++) {
        for (size_t i = first; i < block_count; i += site)
            resize(&blocks[i], site, blocks[i].size * between(2, 5));
    }
}

/* The allocator widens the rate 64 times for such a loop, by the clock. Here that is done by hand.
 */
static void scratch_buffers(void)
{
    size_t size = 64 * KIB << between(0, 4);
    fill(0, 10 * MIB, 400, 400);
    fill(3, between(0, 8) * MIB, size, size);
    profalloc_set_sample_rate((uint64_t)64 * RATE);
    for (size_t done = 0; done < 400 * MIB; done += size) {
        fill(1, 1, size, size);
        free_from(block_count - 1);
    }
    fill(1, between(1, 32) * size, size, size);
    profalloc_set_sample_rate(RATE);
}

static sem_t has_worked;

static void *work_and_sleep(void *unused)
{
    size_t first = block_count;
    for (int round = 0; round < 4; round++) {
        fill(1, 400 * KIB, 1000, 4000);
        free_from(first);
    }
    fill(2, 100 * KIB, 500, 600);
    fill(3, 50 * KIB, 500, 600);
    sem_post(&has_worked);
    pause();
    return unused;
}

static void sleeping_pool(void)
{
    fill(0, 4 * MIB, 500, 500);
    for (int i = 0; i < 8; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work_and_sleep, NULL) == 0)
            sem_wait(&has_worked);
    }
}

static void with_fork(void)
{
    int status;
    mixed_sizes();
    if (fork() != 0)
        _exit(wait(&status) < 0 || status != 0);
}

/* In place of a scan: the samples, by address. */
static struct found {
    uint64_t address;
    struct sample sample;
} samples[MOST_SAMPLES];
static size_t sample_count;

static void note_slab(const struct census_slab *slab, void *unused)
{
    for (size_t i = 0; (i = bitmap_find(slab->sampled, i, slab->capacity, true)) < slab->capacity;
         i++)
        samples[sample_count++] =
            (struct found){ slab->start + i * slab->chunk_size, slab->samples[i] };
}

static void note_range(struct address_range range, void *unused)
{
}

static int compare_addresses(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static const struct profalloc_snapshot *snapshot_with_leaks(void)
{
    struct own_work guard = pfa_report_begin();
    const struct census_observer observer = { .slab = note_slab, .own_range = note_range };
    const struct profalloc_snapshot *snapshot =
        pfa_own_snapshot_with(&(struct snapshot_wishes){ .observer = &observer });
    qsort(samples, sample_count, sizeof *samples, compare_addresses);
    for (size_t i = 0; i < block_count; i++) {
        struct profalloc_chunk chunk;
        if (blocks[i].site != SITES - 1 ||
            !profalloc_describe(blocks[i].address, &chunk, sizeof chunk))
            continue;
        const struct found *found =
            bsearch(&blocks[i].address, samples, sample_count, sizeof *samples, compare_addresses);
        pfa_snapshot_add_leak(snapshot, chunk.usable_size, found ? &found->sample : NULL,
                              i % 4 != 0);
    }
    pfa_snapshot_finish_leaks(snapshot);
    pfa_report_end(guard);
    return snapshot;
}

#define REQUIRE(condition) \
    ((condition) ? 0 : snprintf(score->flaw, sizeof score->flaw, "%s", #condition))
#define AT_MOST(a, b) REQUIRE((a) <= (b) + 0.01 + 1e-9 * fabs(b))

static const struct profalloc_amount *amount_at(const struct profalloc_usage *usage, size_t place)
{
    const struct profalloc_amount *const amounts[] = {
        &usage->live,
        &usage->allocated,
        &usage->live_since_mark,
        &usage->allocated_since_mark,
        &usage->change,
        &usage->at_peak,
        &usage->pinned,
        &usage->unreachable,
        &usage->directly_unreachable,
    };
    return place < COUNT_OF(amounts) ? amounts[place] : NULL;
}

static void check_row(const struct profalloc_usage *row, const struct profalloc_usage *total)
{
    AT_MOST(row->directly_unreachable.bytes, row->unreachable.bytes);
    AT_MOST(row->unreachable.bytes, row->live.bytes);
    AT_MOST(row->unreachable.count, row->live.count);
    AT_MOST(row->live_since_mark.bytes, row->live.bytes);
    AT_MOST(row->live.bytes, row->allocated.bytes);
    AT_MOST(row->live.count, row->allocated.count);
    AT_MOST(row->at_peak.bytes, row->allocated.bytes);
    AT_MOST(row->untouched, row->live.bytes);
    AT_MOST(row->live.count_margin, total->live.count);
    AT_MOST(row->unreachable.count_margin, total->unreachable.count);
    const struct profalloc_amount *leak = &row->unreachable, *all = &total->unreachable;
    AT_MOST(leak->bytes_margin, fmax(leak->bytes, all->bytes + all->bytes_margin - leak->bytes));
    AT_MOST((double)row->live.samples, row->live.count);
    REQUIRE(row->mean_age <= row->oldest_age && row->smallest_live <= row->largest_live);
    for (size_t i = 0; amount_at(row, i); i++)
        REQUIRE(amount_at(row, i)->bytes_margin >= 0 && amount_at(row, i)->count_margin >= 0);
}

static void check_table(const struct profalloc_usage *const *rows, size_t count,
                        const struct profalloc_usage *sum, const struct profalloc_usage *total)
{
    for (size_t place = 0; amount_at(sum, place); place++) {
        double bytes = amount_at(sum, place)->bytes, chunks = amount_at(sum, place)->count;
        for (size_t i = 0; i < count; i++) {
            bytes -= amount_at(rows[i], place)->bytes;
            chunks -= amount_at(rows[i], place)->count;
        }
        REQUIRE(fabs(bytes) < 0.5 && fabs(chunks) < 0.01);
    }
    for (size_t i = 0; i < count; i++)
        check_row(rows[i], total);
}

#define CHECK_TABLE(items, count, sum)                      \
    do {                                                    \
        static const struct profalloc_usage *rows[1 << 14]; \
        for (size_t row = 0; row < (count); row++)          \
            rows[row] = (items)[row]->usage;                \
        check_table(rows, count, sum, snapshot->total);     \
    } while (0)

static void check_histogram(const struct profalloc_bucket *const *bars, size_t count,
                            const struct profalloc_usage *sum)
{
    double live = sum->live.bytes, allocated = sum->allocated.bytes;
    for (size_t i = 0; i < count; i++) {
        live -= bars[i]->live.bytes;
        allocated -= bars[i]->allocated.bytes;
    }
    REQUIRE(fabs(live) < 0.5 && fabs(allocated) < 0.5);
}

static void check_snapshot(const struct profalloc_snapshot *snapshot)
{
    const struct profalloc_usage *total = snapshot->total;
    check_row(total, total);
    AT_MOST(total->live.bytes, total->at_peak.bytes);
    REQUIRE(total->live.count_margin < 0.01);
    CHECK_TABLE(snapshot->sites, snapshot->site_count, total);
    CHECK_TABLE(snapshot->types, snapshot->type_count, total);
    CHECK_TABLE(snapshot->threads, snapshot->thread_count, total);
    check_histogram(snapshot->buckets, snapshot->bucket_count, total);
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        CHECK_TABLE(site->parts, site->part_count, site->usage);
        check_histogram(site->buckets, site->bucket_count, site->usage);
    }
    for (size_t i = 0; i < snapshot->timeline_count; i++)
        AT_MOST(snapshot->timeline[i]->bytes, total->at_peak.bytes + 1);
}

static const struct profalloc_usage *row_of(const struct profalloc_snapshot *snapshot, size_t site)
{
    for (size_t i = 0; site != TOTAL && i < snapshot->type_count; i++) {
        if (snapshot->types[i]->name && strcmp(snapshot->types[i]->name, tags[site]) == 0)
            return snapshot->types[i]->usage;
    }
    return site == TOTAL ? snapshot->total : NULL;
}

/* A site that never drew a sample has no row. libc's few blocks for threads are not in the truth.
 */
static void judge(const struct profalloc_snapshot *snapshot, enum figure figure)
{
    for (size_t site = 0; site <= TOTAL; site++) {
        const struct profalloc_usage *row = row_of(snapshot, site);
        if (!row || (figure == LEAKED && site < SITES - 1))
            continue;
        const struct profalloc_amount *const amounts[] = { &row->live, &row->at_peak, &row->change,
                                                           &row->unreachable };
        double error = fabs(amounts[figure]->bytes - truth[figure][site]);
        score->covered[figure][site == TOTAL] +=
            error <= amounts[figure]->bytes_margin + (site == TOTAL ? 8.0 * KIB : 1);
        score->judged[figure][site == TOTAL]++;
        score->margins[figure] += site == TOTAL ? amounts[figure]->bytes_margin : 0;
        score->truths[figure] += site == TOTAL ? fabs(truth[figure][site]) : 0;
    }
}

static const struct profalloc_snapshot *take(void)
{
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    check_snapshot(snapshot);
    return snapshot;
}

/* Every other process is old enough for the rate to have stopped widening. */
static void begin_trial(unsigned trial)
{
    const struct profalloc_snapshot *start = profalloc_take_snapshot();
    truth[LIVE][TOTAL] = truth[PEAK][TOTAL] = start->total->live.bytes;
    if (trial % 2 == 0)
        profalloc_set_sample_rate(RATE);
}

static void (*shape)(void);

static void draw_and_judge(unsigned trial)
{
    begin_trial(trial);
    shape();
    const struct profalloc_snapshot *earlier = take();
    judge(earlier, LIVE);
    judge(earlier, PEAK);
    memcpy(truth[GROWTH], truth[LIVE], sizeof *truth);
    free_from(block_count - block_count / between(2, 20));
    shape();
    const struct profalloc_snapshot *later = take(), *scanned = snapshot_with_leaks();
    for (size_t site = 0; site <= TOTAL; site++)
        truth[GROWTH][site] = truth[LIVE][site] - truth[GROWTH][site];
    truth[LEAKED][SITES - 1] = truth[LEAKED][TOTAL] = truth[LIVE][SITES - 1];
    const struct profalloc_snapshot *growth =
        find_growth(earlier, later, &(struct arena){ 0 }).snapshot;
    check_snapshot(scanned);
    check_snapshot(growth);
    judge(scanned, LIVE);
    judge(later, PEAK);
    judge(growth, GROWTH);
    judge(scanned, LEAKED);
    profalloc_mark();
    fill(0, MIB, 100, 1000);
    take();
}

static void run_trials(void (*run)(unsigned trial), unsigned trials)
{
    memset(score, 0, sizeof *score);
    for (unsigned trial = 0; trial < trials; trial++) {
        int status;
        next_random(&seed);
        if (fork() == 0) {
            seed = next_random(&seed);
            run(trial);
            _exit(0);
        }
        assert_true(wait(&status) > 0 && status == 0);
    }
    assert_string_equal(score->flaw, "");
}

static void rows_add_up_and_margins_cover_the_truth(void **state)
{
    static const char *const names[FIGURES] = { "live", "peak", "growth", "leaked" };
    const char *trials = getenv("TRIALS");
    shape = *(void (**)(void)) * state;
    run_trials(draw_and_judge, trials ? (unsigned)strtoul(trials, NULL, 10) : 24);
    bool is_covered = true;
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        const unsigned *covered = score->covered[figure], *judged = score->judged[figure];
        print_message("%s: sites %.1f%%, total %.1f%% with a margin of %.1f%%\n", names[figure],
                      100.0 * covered[0] / judged[0], 100.0 * covered[1] / judged[1],
                      100 * score->margins[figure] / score->truths[figure]);
        is_covered &= covered[0] + covered[1] >= 0.92 * (judged[0] + judged[1]);
    }
    assert_true(is_covered);
}

static void draw_line_beside_heap(unsigned trial)
{
    begin_trial(trial);
    fill(0, 200 * MIB, 1100, 9000);
    fill(1, 8 * MIB, 700, 700);
    double error = fabs(row_of(take(), 1)->live.bytes / truth[LIVE][1] - 1);
    score->worst_error = fmax(score->worst_error, error);
}

static void a_line_with_a_size_of_its_own_is_nearly_exact(void **state)
{
    run_trials(draw_line_beside_heap, 10);
    print_message("at worst %.3f%% off\n", 100 * score->worst_error);
    assert_true(score->worst_error <= 0.03);
}

static const struct profalloc_snapshot *
take_with_sum_of_two(const struct profalloc_snapshot *parent)
{
    static struct arena arena;
    static struct address_space places;
    const struct profalloc_snapshot *both[] = { parent, without_inherited(take(), parent, &arena) };
    return sum_snapshots(&(struct list){ (void **)both, 2, 2 }, &places, &arena);
}

static void draw_parent_and_worker(unsigned trial)
{
    int status;
    begin_trial(trial);
    mixed_sizes();
    const struct profalloc_snapshot *parent = take();
    if (fork() != 0)
        _exit(wait(&status) < 0 || status != 0);
    one_size_for_all();
    const struct profalloc_snapshot *snapshot = take_with_sum_of_two(parent);
    CHECK_TABLE(snapshot->sites, snapshot->site_count, snapshot->total);
    judge(snapshot, LIVE);
}

static void a_sum_counts_what_a_worker_inherited_once(void **state)
{
    run_trials(draw_parent_and_worker, 40);
    const unsigned *covered = score->covered[LIVE], *judged = score->judged[LIVE];
    print_message("sites %u of %u, total %u of %u with a margin of %.1f%%\n", covered[0], judged[0],
                  covered[1], judged[1], 100 * score->margins[LIVE] / score->truths[LIVE]);
    assert_true(covered[0] + covered[1] >= 0.92 * (judged[0] + judged[1]));
    assert_true(score->margins[LIVE] < score->truths[LIVE] / 5);
}

static void draw_nearly_certain_blocks(unsigned trial)
{
    begin_trial(0);
    for (uint32_t site = 0; site < SITES; site++)
        fill(site, 200 * MIB, (4 + site) * MIB, (4 + site) * MIB + 900 * KIB);
    free_from(0);
    const struct profalloc_snapshot *snapshot = take();
    for (size_t site = 0; site < SITES; site++) {
        const struct profalloc_amount *allocated = &row_of(snapshot, site)->allocated;
        REQUIRE(allocated->bytes_margin > 0 && allocated->bytes_margin < allocated->bytes / 50);
    }
}

static void blocks_that_are_all_but_sure_to_be_sampled_have_narrow_margins(void **state)
{
    run_trials(draw_nearly_certain_blocks, 1);
}

static void draw_unsampled_class(unsigned trial)
{
    begin_trial(0);
    fill(0, 20 * MIB, 400, 400);
    profalloc_set_sample_rate((uint64_t)1 << 50);
    fill(1, 32 * MIB, MIB, MIB);
    profalloc_set_sample_rate(RATE);
    const struct profalloc_snapshot *snapshot = take();
    const struct profalloc_site *first = snapshot->sites[0];
    REQUIRE(first->stack->is_unsampled && first->usage->live.count == 32);
    REQUIRE(strstr(first->stack->heading->function, "[not sampled: 1"));
    REQUIRE(fabs(row_of(snapshot, 0)->live.bytes / truth[LIVE][0] - 1) < 0.001);
}

static void a_class_without_a_sample_is_a_row_of_its_own(void **state)
{
    run_trials(draw_unsampled_class, 1);
}

static void draw_small_growth(unsigned trial)
{
    begin_trial(0);
    const struct profalloc_snapshot *earlier = take();
    fill(0, 2 * MIB, 700, 700);
    const struct profalloc_snapshot *growth =
        find_growth(earlier, take(), &(struct arena){ 0 }).snapshot;
    memcpy(truth[GROWTH], truth[LIVE], sizeof *truth);
    truth[GROWTH][TOTAL] = truth[LIVE][0];
    judge(growth, GROWTH);
    const struct profalloc_usage *row = row_of(growth, 0);
    if (row && row->change.samples >= 3)
        score->worst_error = fmax(score->worst_error, row->change.bytes_margin / row->change.bytes);
}

static void the_only_line_that_grew_is_not_taken_for_noise(void **state)
{
    run_trials(draw_small_growth, 30);
    print_message("%u of %u covered; the widest margin is %.0f%%\n", score->covered[GROWTH][0],
                  score->judged[GROWTH][0], 100 * score->worst_error);
    assert_true(score->covered[GROWTH][0] >= 0.92 * score->judged[GROWTH][0]);
    assert_true(score->worst_error > 0 && score->worst_error < 0.75);
}

#define SHAPE(function)                                                                   \
    {                                                                                     \
#function, rows_add_up_and_margins_cover_the_truth, NULL, NULL, &(void (*)(void)) \
        {                                                                                 \
            function                                                                      \
        }                                                                                 \
    }

int main(void)
{
    pfa_options.symbolizer = "";
    pfa_options.has_seed = true;
    pfa_sampler_start();
    sem_init(&has_worked, 0, 0);
    score = mmap(NULL, sizeof *score, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct CMUnitTest tests[] = {
        SHAPE(mixed_sizes),
        SHAPE(tiny_sizes),
        SHAPE(one_size_for_all),
        SHAPE(large_and_small),
        SHAPE(spike_and_churn),
        SHAPE(reallocs),
        SHAPE(scratch_buffers),
        SHAPE(sleeping_pool),
        SHAPE(with_fork),
        cmocka_unit_test(a_line_with_a_size_of_its_own_is_nearly_exact),
        cmocka_unit_test(a_sum_counts_what_a_worker_inherited_once),
        cmocka_unit_test(blocks_that_are_all_but_sure_to_be_sampled_have_narrow_margins),
        cmocka_unit_test(the_only_line_that_grew_is_not_taken_for_noise),
        cmocka_unit_test(a_class_without_a_sample_is_a_row_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
