/* The history stays within its budget, and folding it loses no total. Each test has a process. */
#include "alloc/base/metadata.h"
#include "profalloc.h"
#include "profile/record/history.h"
#include "profile/record/summaries.h"
#include "profile/record/unwind/walk/shortcuts.h"
#include "profile/support/options.h"
#include "test/profile/record/routes.h"
#include "test/support/support.h"

#include <stdlib.h>
#include <unistd.h>

#define BUDGET (32 * MIB)

/* Without folding, so many stacks take twice the budget. */
enum { SIZE = 100, TURNS = 24, FLOOD = 100000 };

static void pass_through(uint64_t first_route, unsigned count, unsigned turns)
{
    for (uint64_t route = first_route; route < first_route + count; route++)
        free(allocate_along(route, turns, SIZE));
}

static const struct profalloc_site *site_with_id(const struct profalloc_snapshot *snapshot,
                                                 uint32_t id)
{
    for (size_t i = 0; i < snapshot->site_count; i++) {
        if (snapshot->sites[i]->stack->id == id)
            return snapshot->sites[i];
    }
    fail_msg("no site has the stack %u", id);
    return NULL;
}

static uint32_t stack_id_of(const void *block)
{
    struct profalloc_chunk chunk;
    assert_true(profalloc_describe(block, &chunk, sizeof chunk));
    return chunk.stack_id;
}

static void check_tables_add_up(const struct profalloc_snapshot *snapshot)
{
    double sites = 0, types = 0, threads = 0, bars = 0;
    for (size_t i = 0; i < snapshot->site_count; i++)
        sites += snapshot->sites[i]->usage->allocated.bytes;
    for (size_t i = 0; i < snapshot->type_count; i++)
        types += snapshot->types[i]->usage->allocated.bytes;
    for (size_t i = 0; i < snapshot->thread_count; i++)
        threads += snapshot->threads[i]->usage->allocated.bytes;
    for (size_t i = 0; i < snapshot->bucket_count; i++)
        bars += snapshot->buckets[i]->allocated.bytes;
    double total = snapshot->total->allocated.bytes;
    assert_true(sites == total && types == total && threads == total && bars == total);
}

static void stay_under_the_budget(void)
{
    enum { STACKS = 15000 };
    pass_through(0, STACKS, TURNS);
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    assert_int_equal(snapshot->folded_samples, 0);
    assert_in_range(snapshot->site_count, STACKS, STACKS + 100);
}

static void hold_more_than_the_budget(void)
{
    static void *blocks[FLOOD];
    pass_through(FLOOD, 100, TURNS);
    for (size_t i = 0; i < FLOOD; i++)
        blocks[i] = allocate_along(i, TURNS, SIZE);
    assert_false(pfa_summaries_exist());
    size_t while_live = pfa_metadata_resident_bytes();
    for (size_t i = 0; i < FLOOD; i++)
        free(blocks[i]);
    assert_in_range(while_live, 2 * BUDGET, SIZE_MAX);
    size_t first_pages = while_live / POOL_PAGE_SIZE * (size_t)getpagesize();
    assert_in_range(pfa_metadata_resident_bytes(), 0,
                    BUDGET + first_pages + FLOOD * sizeof(struct chunk_header));
}

static void flood_with_stacks(void)
{
    enum { BURST = 50 * MIB, MOST_ADDRESSES = 64 };
    void *addresses[MOST_ADDRESSES], *later[MOST_ADDRESSES];
    void *held = allocate_along(0, 1, SIZE);
    void *freed_after_mark = allocate_along(0, 3, SIZE), *burst = allocate_along(0, 2, BURST);
    uint32_t held_id = stack_id_of(held), burst_id = stack_id_of(burst);
    size_t depth = profalloc_get_stack(held_id, addresses, MOST_ADDRESSES);
    free(burst);
    pass_through(0, FLOOD / 2, TURNS);
    assert_int_equal(profalloc_mark(), 0);
    free(freed_after_mark);
    pass_through(FLOOD, FLOOD, TURNS);
    void *leak = allocate_along(UINT64_MAX, TURNS, MIB);

    assert_in_range(pfa_metadata_resident_bytes(), 0, BUDGET);
    assert_int_equal(profalloc_get_stack(held_id, later, MOST_ADDRESSES), depth);
    assert_memory_equal(later, addresses, depth * sizeof *later);
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    const struct profalloc_usage *total = snapshot->total;
    check_tables_add_up(snapshot);
    assert_true(snapshot->is_exact && snapshot->lost_stacks == 0);
    assert_in_range(snapshot->folded_samples, FLOOD, FLOOD * 3 / 2);
    assert_int_equal(total->allocated_since_mark.count, FLOOD + 1);
    assert_int_equal(total->allocated_since_mark.bytes, (size_t)FLOOD * SIZE + MIB);
    assert_int_equal(total->change.bytes, MIB - SIZE);
    assert_int_equal(total->at_peak.bytes, snapshot->peaks[0]->bytes);
    assert_ptr_equal(snapshot->peaks[0]->site, site_with_id(snapshot, burst_id));
    assert_int_equal(snapshot->peaks[0]->site->usage->at_peak.bytes, BURST);
    assert_int_equal(snapshot->sites[0]->stack->id, stack_id_of(leak));
    assert_false(snapshot->sites[0]->stack->is_truncated);
    assert_in_range(snapshot->sites[0]->stack->frame_count, TURNS + 1, MOST_ADDRESSES);
}

/* Each phase leaves survivors all over the memory that it used. */
static void flood_in_phases(void)
{
    enum { ROUTES = 40000, SURVIVOR_SPACING = 200 };
    static const unsigned turns[] = { 9, 200, 40 };
    pfa_options.stack_depth = LARGEST_STACK_DEPTH;
    for (size_t phase = 0; phase < COUNT_OF(turns); phase++) {
        for (uint64_t route = 0; route < ROUTES; route += SURVIVOR_SPACING) {
            /* A stack that comes twice gets a shortcut. */
            for (volatile int repeat = 0; repeat < 2; repeat++)
                pass_through(route, SURVIVOR_SPACING, turns[phase]);
            assert_non_null(allocate_along(route, turns[phase], SIZE));
        }
        assert_int_equal(profalloc_mark(), 0);
        assert_in_range(pfa_metadata_resident_bytes(), 0, BUDGET);
    }
}

static void flood_during_a_reading(void)
{
    pfa_reading_begin();
    pass_through(0, FLOOD, TURNS);
    void *leak = allocate_along(UINT64_MAX, TURNS, MIB);
    assert_in_range(pfa_metadata_resident_bytes(), 0, BUDGET);
    pfa_reading_end();
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    assert_in_range(snapshot->total->allocated.count, FLOOD + 1, FLOOD + 1000);
    assert_false(site_with_id(snapshot, stack_id_of(leak))->stack->is_truncated);
}

enum { WORKERS = 100, STACKS_PER_WORKER = 1500 };
static pthread_barrier_t barrier;

static void *work_then_sleep(void *unused)
{
    pass_through(0, STACKS_PER_WORKER, TURNS);
    pthread_barrier_wait(&barrier);
    pause();
    return unused;
}

static void let_a_pool_fall_asleep(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    for (int i = 0; i < WORKERS; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, work_then_sleep, NULL), 0);
        pthread_barrier_wait(&barrier);
    }
    assert_in_range(pfa_metadata_resident_bytes(), 0, BUDGET);
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    check_tables_add_up(snapshot);
    size_t whole_sites = 0;
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        whole_sites += !site->stack->is_truncated && site->usage->allocated.bytes == WORKERS * SIZE;
    }
    assert_int_equal(whole_sites, STACKS_PER_WORKER);
}

static void come_back_after_folding(void)
{
    /* One call for all, so that every round has the same stack. */
    uint32_t ids[2] = { 0 };
    size_t branches = 0;
    for (volatile size_t round = 0; round < COUNT_OF(ids); round++) {
        branches = pfa_branches.count;
        for (volatile int repeat = 0; repeat < 3; repeat++) {
            void *block = allocate_along(0, 1, SIZE);
            ids[round] = stack_id_of(block);
            assert_int_not_equal(profalloc_get_stack(ids[round], NULL, 0), 0);
            free(block);
        }
        assert_non_null(pfa_stack_by_id(ids[round])->aliases);
        if (round == 0)
            pass_through(0, FLOOD, TURNS);
    }
    assert_int_equal(pfa_branches.count, branches);
    assert_int_equal(profalloc_get_stack(ids[0], NULL, 0), 0);
}

static struct ledger *stopped_ledger;
static union account_key stopped_key;

/* Leaves one empty account holding a sample again, and stops as it is about to use another. */
static void *stop_in_a_sample(void *held)
{
    for (volatile int round = 0; round < 2; round++) {
        free(*(void **)held);
        *(void **)held = allocate_along(0, 1, SIZE);
    }
    free(allocate_along(0, 2, SIZE));
    stopped_ledger = &pfa_thread->ledger;
    stopped_key = account_key(LIST_FIRST(&stopped_ledger->empty));
    ledger_begin_use(stopped_ledger, stopped_key);
    pthread_barrier_wait(&barrier);
    pause();
    return NULL;
}

static void flood_beside_accounts_in_use(void)
{
    pthread_t thread;
    void *held = NULL;
    pthread_barrier_init(&barrier, NULL, 2);
    assert_int_equal(pthread_create(&thread, NULL, stop_in_a_sample, &held), 0);
    pthread_barrier_wait(&barrier);
    pass_through(0, FLOOD / 2, TURNS);
    assert_non_null(ledger_find(stopped_ledger, stopped_key));
    assert_int_equal(stopped_ledger->account_count, 2);
    const struct profalloc_site *site = site_with_id(profalloc_take_snapshot(), stack_id_of(held));
    assert_int_equal(site->usage->live.bytes, SIZE);
    assert_int_equal(site->usage->allocated.bytes, 2 * SIZE);
}

static const char *report_folder;

static void flood_and_report(void)
{
    static const char *const endings[] = { "txt", "json", "html", "pb.gz" };
    pfa_options.stack_depth = LARGEST_STACK_DEPTH;
    for (uint64_t route = 0; route < 8000; route++)
        free(allocate_along(route << 16, 240, SIZE));
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        assert_int_equal(profalloc_dump(formatted("%s/heap.%s", report_folder, endings[i])), 0);
}

static void every_format_says_what_was_folded(void **state)
{
    report_folder = scratch_directory();
    RUN_OK(.function = flood_and_report);
    RUN_OK(.shell = "cd $SCRATCH; set -ex; grep -q '^Folded to save memory: [1-9]' heap.txt; "
                    "grep -q ' \\[folded\\] allocate_along' heap.txt; "
                    "grep -q '(folded or not sampled)' heap.txt; "
                    "grep -q '\"folded_samples\":[1-9]' heap.json; "
                    "grep -q '\"is_folded\":true' heap.json; "
                    "grep -q '\"folded_samples\":[1-9]' heap.html; "
                    "gzip -dc heap.pb.gz | grep -aq '\\[folded\\]'");
}

#define TEST_IN_A_CHILD(name, body) \
    static void name(void **state)  \
    {                               \
        RUN_OK(.function = (body)); \
    }

TEST_IN_A_CHILD(a_history_under_the_budget_is_kept_whole, stay_under_the_budget)
TEST_IN_A_CHILD(live_samples_are_not_history_until_they_are_freed, hold_more_than_the_budget)
TEST_IN_A_CHILD(endless_stacks_keep_the_totals_the_mark_and_the_peak, flood_with_stacks)
TEST_IN_A_CHILD(the_budget_holds_as_the_depth_changes, flood_in_phases)
TEST_IN_A_CHILD(the_budget_holds_while_a_report_is_stuck, flood_during_a_reading)
TEST_IN_A_CHILD(sleeping_threads_are_folded_and_their_stacks_kept, let_a_pool_fall_asleep)
TEST_IN_A_CHILD(a_stack_that_comes_back_has_its_shortcut_again, come_back_after_folding)
TEST_IN_A_CHILD(an_account_in_use_is_not_folded, flood_beside_accounts_in_use)

int main(void)
{
    pfa_options.symbolizer = "";
    profalloc_set_sample_rate(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_history_under_the_budget_is_kept_whole),
        cmocka_unit_test(live_samples_are_not_history_until_they_are_freed),
        cmocka_unit_test(endless_stacks_keep_the_totals_the_mark_and_the_peak),
        cmocka_unit_test(the_budget_holds_as_the_depth_changes),
        cmocka_unit_test(the_budget_holds_while_a_report_is_stuck),
        cmocka_unit_test(sleeping_threads_are_folded_and_their_stacks_kept),
        cmocka_unit_test(a_stack_that_comes_back_has_its_shortcut_again),
        cmocka_unit_test(an_account_in_use_is_not_folded),
        cmocka_unit_test(every_format_says_what_was_folded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
