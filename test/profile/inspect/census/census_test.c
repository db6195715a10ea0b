/* A census shows its observer the live chunks, and waits for none of the profiler's locks. */
#include "alloc/heap/heap.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/record/history.h"
#include "profile/runtime/dump/dump.h"
#include "profile/support/options.h"
#include "test/support/support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHUNKS = 3000, SIZE = 208 };

static char *chunks[CHUNKS];
static int times_live[CHUNKS], times_owned[CHUNKS];
static struct sample samples[CHUNKS];

static void see_slab(const struct census_slab *slab, void *unused)
{
    for (size_t i = 0; i < CHUNKS; i++) {
        size_t index = ((uintptr_t)chunks[i] - slab->start) / slab->chunk_size;
        if (index >= slab->capacity)
            continue;
        times_live[i] += bitmap_get(slab->live, index);
        if (bitmap_get(slab->sampled, index))
            samples[i] = slab->samples[index];
    }
}

static void see_range(struct address_range range, void *unused)
{
    for (size_t i = 0; i < CHUNKS; i++)
        times_owned[i] += (uintptr_t)chunks[i] - range.start < range.end - range.start;
}

static void an_observer_sees_each_live_chunk_once_and_none_that_a_thread_holds(void **state)
{
    profalloc_set_sample_rate(4096);
    profalloc_set_tag("observed");
    for (size_t i = 0; i < CHUNKS; i++)
        chunks[i] = malloc(i == 0 ? 50 * MIB : SIZE);
    profalloc_set_tag(NULL);
    for (size_t i = 1; i < CHUNKS; i += 2)
        free(chunks[i]);
    struct census_observer observer = { .slab = see_slab, .own_range = see_range };
    const struct profalloc_snapshot *snapshot =
        pfa_own_snapshot_with(&(struct snapshot_wishes){ .observer = &observer });
    size_t sampled = 0;
    for (size_t i = 0; i < CHUNKS; i++) {
        assert_int_equal(times_live[i], i % 2 == 0);
        assert_int_equal(times_owned[i], 1);
        sampled += samples[i].birth != 0;
        if (samples[i].birth != 0)
            assert_string_equal(pfa_snapshot_part_of(snapshot, &samples[i])->type->name,
                                "observed");
    }
    assert_in_range(sampled, 20, 200);
}

/* As in a debugger that has stopped the threads which hold them. */
static void print_with_every_lock_taken(void)
{
    profalloc_set_sample_rate(1);
    chunks[0] = malloc(SIZE);
    pfa_lock_everything();
    pfa_holds_every_lock = false;
    alarm(20);
    profalloc_print_address(chunks[0]);
    profalloc_print_profile(100);
    _exit(0);
}

static void an_address_and_the_profile_are_printed_without_a_lock(void **state)
{
    const char *text = RUN_OK(.function = print_with_every_lock_taken).errors;
    assert_contains(text, "allocated by thread T0");
    assert_contains(text, "in print_with_every_lock_taken");
    assert_contains(text, "Live Heap Allocations");
}

static void *fork_and_open(void *unused)
{
    int child = fork();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
    FILE *file = fopen("/dev/null", "re");
    return file && fclose(file) == 0 ? NULL : &chunks;
}

static void fork_from_another_thread(const struct census_slab *slab, void *forks)
{
    pthread_t thread;
    void *failure = NULL;
    if (*(int *)forks == 0 && pthread_create(&thread, NULL, fork_and_open, NULL) == 0)
        *(int *)forks += pthread_join(thread, &failure) == 0 && !failure;
}

static void fork_during_a_census(void)
{
    int forks = 0;
    alarm(20);
    struct census_observer observer = { .slab = fork_from_another_thread,
                                        .own_range = see_range,
                                        .context = &forks };
    pfa_own_snapshot_with(&(struct snapshot_wishes){ .observer = &observer });
    _exit(forks != 1);
}

static void a_report_holds_up_no_fork(void **state)
{
    RUN_OK(.function = fork_during_a_census);
}

/* As a signal handler does that interrupts malloc. */
static void a_child_forked_under_a_lock_knows_its_own_id(void **state)
{
    int status = -1;
    lock_acquire(&pfa_history_lock);
    int child = fork();
    if (child == 0) {
        /* With large pages, the emulator leaves the parent's id in glibc's own record. */
        int id = is_emulated() ? pfa_os_thread_id() : getpid();
        _exit(pfa_heap->thread_id != id || pfa_thread->system_id != id);
    }
    lock_release(&pfa_history_lock);
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

int main(void)
{
    pfa_options.symbolizer = "";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_observer_sees_each_live_chunk_once_and_none_that_a_thread_holds),
        cmocka_unit_test(an_address_and_the_profile_are_printed_without_a_lock),
        cmocka_unit_test(a_report_holds_up_no_fork),
        cmocka_unit_test(a_child_forked_under_a_lock_knows_its_own_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
