/* Thread records stay bounded, and folding them away loses no figure. */
#include "profalloc.h"
#include "profile/record/threads.h"
#include "profile/support/options.h"
#include "test/support/support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

enum { SIZE = 100, CROWD = 3 * ENDED_THREADS_KEPT };

static void *allocate_and_free(void *tag)
{
    free(profalloc_calloc_typed(1, SIZE, 1, tag));
    return NULL;
}

static void *leak(void *tag)
{
    pthread_setname_np(pthread_self(), "leaker");
    allocate_and_free("passing");
    return profalloc_calloc_typed(1, SIZE, 1, tag);
}

static void *run(void *(*routine)(void *), const char *tag)
{
    pthread_t thread;
    void *result;
    assert_int_equal(pthread_create(&thread, NULL, routine, (void *)tag), 0);
    pthread_join(thread, &result);
    return result;
}

static const struct profalloc_part *first_part(const struct profalloc_snapshot *snapshot,
                                               const char *tag)
{
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_part *part = snapshot->sites[i]->parts[0];
        if (part->type->name && strcmp(part->type->name, tag) == 0)
            return part;
    }
    fail_msg("no site has the tag %s", tag);
    return NULL;
}

static void folding_keeps_the_sums_and_the_threads_that_hold_memory(void **state)
{
    void *leaked = run(leak, "leaked");
    for (int i = 0; i < CROWD; i++) {
        if (i == ENDED_THREADS_KEPT / 2)
            assert_int_equal(profalloc_mark(), 0);
        run(allocate_and_free, "crowd");
    }
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    assert_in_range(snapshot->thread_count, ENDED_THREADS_KEPT, ENDED_THREADS_KEPT + 10);
    assert_in_range(pfa_account_count, 1, 2 * ENDED_THREADS_KEPT);
    assert_int_equal(snapshot->threads[snapshot->thread_count - 1]->number,
                     PROFALLOC_THREAD_OTHERS);
    const struct profalloc_usage *crowd = first_part(snapshot, "crowd")->type->usage;
    assert_int_equal(crowd->allocated.bytes, CROWD * SIZE);
    assert_int_equal(crowd->allocated_since_mark.count, CROWD - ENDED_THREADS_KEPT / 2);
    const struct profalloc_thread *leaker = first_part(snapshot, "leaked")->thread;
    assert_string_equal(leaker->name, "leaker");
    assert_int_equal(leaker->number, 1);
    assert_int_equal(leaker->usage->allocated.bytes, 2 * SIZE);
    profalloc_free_snapshot(snapshot);
    free(leaked);
}

static int c11_routine(void *tag)
{
    allocate_and_free(tag);
    return 0;
}

static void a_thread_that_bypassed_the_wrapper_has_an_unknown_parent(void **state)
{
    thrd_t thread;
    assert_int_equal(thrd_create(&thread, c11_routine, "c11"), thrd_success);
    assert_int_equal(thrd_join(thread, NULL), thrd_success);
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    const struct profalloc_thread *found = first_part(snapshot, "c11")->thread;
    assert_int_equal(found->parent_number, PROFALLOC_THREAD_UNKNOWN);
    assert_true(found->has_ended && !found->created_at);
    profalloc_free_snapshot(snapshot);
}

static uint64_t number_of_next_thread(void)
{
    struct profalloc_chunk chunk;
    void *leaked = run(leak, "numbered");
    assert_true(profalloc_describe(leaked, &chunk, sizeof chunk));
    free(leaked);
    return chunk.thread;
}

static void a_thread_that_fails_to_start_takes_no_number(void **state)
{
    uint64_t before = number_of_next_thread();
    pthread_t thread;
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, SIZE_MAX / 4);
    assert_int_not_equal(pthread_create(&thread, &impossible, leak, NULL), 0);
    assert_int_equal(number_of_next_thread(), before + 1);
}

int main(void)
{
    pfa_options.symbolizer = "";
    profalloc_set_sample_rate(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_the_sums_and_the_threads_that_hold_memory),
        cmocka_unit_test(a_thread_that_bypassed_the_wrapper_has_an_unknown_parent),
        cmocka_unit_test(a_thread_that_fails_to_start_takes_no_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
