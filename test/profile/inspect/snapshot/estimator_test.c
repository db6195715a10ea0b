/* Draws heaps of many shapes at the default rate, each in a child of its own, and holds the figures
 * to the truth that the child kept. The seed is fixed. TRIALS=1000 gives a closer measure. */
#include "profile/command/growth/merge.h"
#include "profile/record/sampler.h"
#include "profile/support/options.h"
#include "test/profile/inspect/snapshot/trials.h"
#include "test/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Shared with the children. Of each pair, the first is for the sites and the second for totals. */
static struct {
    unsigned covered[FIGURES][2], judged[FIGURES][2];
    double margins[FIGURES], truths[FIGURES], worst_error;
    char flaw[FLAW_SIZE];
} * score;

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

static shape_function *shape;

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
    check_sites(snapshot);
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
    score = mmap(NULL, sizeof *score, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    flaw = score->flaw;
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
