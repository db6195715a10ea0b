/* Folding races with samples, frees by other threads, snapshots and marks, and totals stay exact.
 */
#include "profalloc.h"
#include "profile/record/account.h"
#include "profile/record/peak.h"
#include "profile/support/options.h"
#include "test/profile/record/routes.h"
#include "test/support/support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { WORKERS = 3, ROUNDS = 25000, SLOTS = 64, SIZE = 100, TURNS = 9 };
/* Enough that an account is about due to be folded when its route comes round again. */
enum { SHARED_ROUTES = 8000 };

static void *_Atomic slots[SLOTS];
static _Atomic uint64_t begun, finished;
static _Atomic int workers_left, wrong_stacks;

static void *work(void *number)
{
    uint64_t seed = (uintptr_t)number;
    profalloc_set_tag("racing");
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t route = next_random(&seed);
        begun++;
        void *block = allocate_along(round % 2 ? route % SHARED_ROUTES : route, TURNS, SIZE);
        finished++;
        struct profalloc_chunk chunk;
        if (round % 16 == 0 && profalloc_describe(block, &chunk, sizeof chunk))
            wrong_stacks += profalloc_get_stack(chunk.stack_id, NULL, 0) <= TURNS;
        free(round % 3 ? atomic_exchange(&slots[next_random(&seed) % SLOTS], block) : block);
    }
    profalloc_set_tag(NULL);
    workers_left--;
    return NULL;
}

static struct profalloc_usage racing_usage(const struct profalloc_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->type_count; i++) {
        if (snapshot->types[i]->name && strcmp(snapshot->types[i]->name, "racing") == 0)
            return *snapshot->types[i]->usage;
    }
    return (struct profalloc_usage){ 0 };
}

static void folding_beside_everything_else_keeps_the_totals(void **state)
{
    pthread_t threads[WORKERS];
    workers_left = WORKERS;
    for (uintptr_t i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, (void *)(i + 1)), 0);
    uint64_t before_mark = 0, after_mark = 0;
    while (workers_left != 0) {
        before_mark = finished;
        assert_int_equal(profalloc_mark(), 0);
        after_mark = begun;
        uint64_t least = finished;
        const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
        assert_in_range(racing_usage(snapshot).allocated.samples, least, begun);
        for (size_t i = 0; i < snapshot->site_count; i++)
            assert_true(snapshot->sites[i]->stack->frame_count != 0);
        profalloc_free_snapshot(snapshot);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);

    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    struct profalloc_usage usage = racing_usage(snapshot);
    assert_int_equal(wrong_stacks, 0);
    assert_true(snapshot->is_exact && snapshot->lost_stacks == 0);
    assert_in_range(snapshot->folded_samples, ROUNDS / 2, WORKERS * ROUNDS);
    assert_int_equal(usage.allocated.count, WORKERS * ROUNDS);
    assert_int_equal(usage.allocated.bytes, WORKERS * ROUNDS * SIZE);
    assert_int_equal(usage.live.count, SLOTS);
    assert_in_range(usage.allocated_since_mark.count, begun - after_mark, begun - before_mark);
    profalloc_free_snapshot(snapshot);
}

/* A rise outweighs all the frees that can come before it. */
enum { RISES = 20000, RISE = 2 * RISES };
static struct account account;
static _Atomic int added, claimed;

static void *free_what_was_added(void *unused)
{
    const struct sample sample = { .account = &account, .weight = 1, .requested_size = 1 };
    for (int index; (index = claimed++) < RISES;) {
        while (added <= index)
            sched_yield();
        pfa_account_subtract(&sample, 0, false);
    }
    return unused;
}

/* The account reaches a new peak with each rise, while other threads free from it. */
static void what_an_account_held_at_the_peak_is_never_from_an_earlier_one(void **state)
{
    const struct sample small = { .account = &account, .weight = 1, .requested_size = 1 };
    struct sample large = { .account = &account, .weight = 1, .requested_size = pfa_peak_bytes() };
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, free_what_was_added, NULL), 0);
    pfa_account_add(&account, &large);
    uint64_t least = large.requested_size;
    large.requested_size = RISE;
    for (int i = 0; i < RISES; i++) {
        pfa_account_add(&account, &small);
        added++;
        pfa_account_add(&account, &large);
        least += RISE;
        assert_in_range(pfa_account_at_peak(&account, pfa_peak_bytes()).bytes, least,
                        least + RISES);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    pfa_options.symbolizer = "";
    profalloc_set_sample_rate(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_beside_everything_else_keeps_the_totals),
        cmocka_unit_test(what_an_account_held_at_the_peak_is_never_from_an_earlier_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
