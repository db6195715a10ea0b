/* Thread records stay bounded, and folding them away loses no figure. */
#include "profalloc.h"
#include "profile/record/threads.h"
#include "profile/support/options.h"
#include "test/support/support.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

enum { SIZE = 100, ENDED_THREADS_KEPT = 2048, CROWD = 3 * ENDED_THREADS_KEPT };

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
        for (size_t j = 0; j < snapshot->sites[i]->part_count; j++) {
            const struct profalloc_part *part = snapshot->sites[i]->parts[j];
            if (part->type->name && strcmp(part->type->name, tag) == 0)
                return part;
        }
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
    assert_in_range(pfa_accounts.count, 1, ENDED_THREADS_KEPT + 100);
    assert_int_equal(snapshot->threads[snapshot->thread_count - 1]->number,
                     PROFALLOC_THREAD_OTHERS);
    const struct profalloc_usage *crowd = first_part(snapshot, "crowd")->type->usage;
    assert_int_equal(crowd->allocated.bytes, CROWD * SIZE);
    assert_int_equal(crowd->allocated_since_mark.count, CROWD - ENDED_THREADS_KEPT / 2);
    const struct profalloc_thread *leaker = first_part(snapshot, "leaked")->thread;
    assert_string_equal(leaker->name, "leaker");
    assert_int_equal(leaker->number, 1);
    assert_int_equal(leaker->usage->live.bytes, SIZE);
    assert_int_equal(first_part(snapshot, "passing")->thread->number, PROFALLOC_THREAD_OTHERS);
    profalloc_free_snapshot(snapshot);

    free(leaked);
    for (int i = 0; i < ENDED_THREADS_KEPT + 10; i++)
        run(allocate_and_free, "crowd");
    snapshot = profalloc_take_snapshot();
    assert_int_not_equal(snapshot->threads[1]->number, 1);
    assert_int_equal(first_part(snapshot, "leaked")->usage->allocated.bytes, SIZE);
    profalloc_free_snapshot(snapshot);
}

static int c11_routine(void *tag)
{
    allocate_and_free(tag);
    return -7;
}

/* The thread that used the tag. Its names last until the next call. */
static struct profalloc_thread thread_of(const char *tag)
{
    static const struct profalloc_snapshot *snapshot;
    profalloc_free_snapshot(snapshot);
    snapshot = profalloc_take_snapshot();
    return *first_part(snapshot, tag)->thread;
}

static void a_c11_thread_has_its_parent_and_its_result(void **state)
{
    thrd_t thread;
    int result;
    assert_int_equal(thrd_create(&thread, c11_routine, "c11"), thrd_success);
    assert_int_equal(thrd_join(thread, &result), thrd_success);
    assert_int_equal(result, -7);
    struct profalloc_thread found = thread_of("c11");
    assert_int_equal(found.parent_number, 0);
    assert_string_equal(found.parent_name, "threads_test");
    assert_true(found.has_ended && found.created_at->frame_count != 0);
}

static pthread_barrier_t barrier;

static void *allocate_and_wait(void *tag)
{
    allocate_and_free(tag);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

static pthread_t start_past_the_wrapper(void *(*routine)(void *), void *argument)
{
    __typeof__(pthread_create) *create = (__typeof__(create))dlsym(RTLD_NEXT, "pthread_create");
    pthread_t thread;
    assert_int_equal(create(&thread, NULL, routine, argument), 0);
    return thread;
}

static void *allocate_first_in_a_vfork_child(void *system_id)
{
    *(long *)system_id = syscall(SYS_gettid);
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        allocate_and_free("vfork"); /* NOLINT(clang-analyzer-unix.Vfork) */
        _exit(0);
    }
    waitpid(child, NULL, 0);
    return allocate_and_wait("after vfork");
}

static void a_thread_that_first_allocates_in_its_vfork_child_keeps_its_own_id(void **state)
{
    long system_id;
    pthread_t thread = start_past_the_wrapper(allocate_first_in_a_vfork_child, &system_id);
    pthread_barrier_wait(&barrier);
    struct profalloc_thread found = thread_of("after vfork");
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    assert_int_equal(found.system_id, system_id);
    assert_false(found.has_ended);
    assert_int_equal(found.parent_number, PROFALLOC_THREAD_UNKNOWN);
    assert_null(found.created_at);
}

static void *name_self_by_prctl(void *tag)
{
    prctl(PR_SET_NAME, "a name that is too long");
    return allocate_and_free(tag);
}

static void an_ended_thread_keeps_the_name_that_it_gave_itself(void **state)
{
    run(name_self_by_prctl, "wrapped");
    assert_string_equal(thread_of("wrapped").name, "a name that is ");
    pthread_join(start_past_the_wrapper(name_self_by_prctl, "unwrapped"), NULL);
    assert_string_equal(thread_of("unwrapped").name, "a name that is ");
}

static void check_named_thread(void)
{
    struct profalloc_thread found = thread_of("named");
    assert_string_equal(found.name, "by its parent");
    assert_true(found.has_ended);
}

static void a_name_from_another_thread_outlasts_a_fork_and_the_thread(void **state)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, allocate_and_wait, "named"), 0);
    assert_int_equal(pthread_setname_np(thread, "by its parent"), 0);
    assert_int_equal(pthread_setname_np(thread, "a name that is too long"), ERANGE);
    pthread_barrier_wait(&barrier);
    RUN_OK(.function = check_named_thread);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    check_named_thread();
}

static void threads_start_allocate_and_end_in_a_sandbox(void **state)
{
    if (is_emulated())
        skip(); /* qemu does not pass a guest's filter on. */
    RUN_OK(.program = BUILT("test/profile/record/programs/sandboxed_threads"));
}

static void a_static_program_names_its_threads(void **state)
{
    RUN_OK(.program = BUILT("test/profile/record/programs/named_threads.static"));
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
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_setname_np(pthread_self(), "threads_test");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_the_sums_and_the_threads_that_hold_memory),
        cmocka_unit_test(a_c11_thread_has_its_parent_and_its_result),
        cmocka_unit_test(a_thread_that_first_allocates_in_its_vfork_child_keeps_its_own_id),
        cmocka_unit_test(an_ended_thread_keeps_the_name_that_it_gave_itself),
        cmocka_unit_test(a_name_from_another_thread_outlasts_a_fork_and_the_thread),
        cmocka_unit_test(threads_start_allocate_and_end_in_a_sandbox),
        cmocka_unit_test(a_static_program_names_its_threads),
        cmocka_unit_test(a_thread_that_fails_to_start_takes_no_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
