/* What a thread keeps for itself. */
#include "alloc/heap/heap.h"
#include "alloc/heap/invariants.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

enum { SIZE = 208, LARGE_SIZE = 200000, WARM_UP = 20000 };

static struct tlab *warm_up(size_t size)
{
    for (int i = 0; i < WARM_UP; i++)
        free(malloc(size));
    return &pfa_heap
                ->tlabs[size <= LARGEST_SMALL_SIZE ? small_class_of(size) : large_class_of(size)];
}

static void the_chunk_that_was_freed_last_comes_back_first_and_is_not_live_meanwhile(void **state)
{
    const size_t sizes[] = { SIZE, LARGE_SIZE };
    for (uint64_t rate = 0; rate <= 1; rate++) {
        profalloc_set_sample_rate(rate);
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            warm_up(sizes[i]);
            void *first = malloc(sizes[i]), *second = malloc(sizes[i]);
            uintptr_t last = (uintptr_t)second;
            free(first);
            free(second);
            struct profalloc_chunk chunk;
            assert_true(profalloc_describe((void *)last, &chunk, sizeof chunk) && !chunk.is_live);
            second = malloc(sizes[i]);
            assert_int_equal((uintptr_t)second, last);
            assert_true(profalloc_describe(second, &chunk, sizeof chunk) && chunk.is_live);
            free(second);
        }
    }
}

static void marked_chunks_leave_the_tlab_when_recording_ends(void **state)
{
    profalloc_set_sample_rate(1);
    assert_true(warm_up(SIZE)->is_recording);
    profalloc_set_sample_rate(0);
    assert_false(warm_up(SIZE)->is_recording);
    assert_null(pfa_check_heap(pfa_heap));
}

static void *use_each_class_a_little(void *held)
{
    for (unsigned size_class = 0; size_class < CLASSES; size_class++) {
        for (int i = 0; i < 4; i++)
            free(malloc(chunk_size_of(size_class)));
        const struct tlab *tlab = &pfa_heap->tlabs[size_class];
        *(size_t *)held += tlab_recent_count(tlab) + (tlab->next != tlab->end);
    }
    return NULL;
}

static void a_class_that_a_thread_seldom_uses_holds_nothing(void **state)
{
    pthread_t thread;
    size_t held = 0;
    malloc_trim(0);
    pthread_create(&thread, NULL, use_each_class_a_little, &held);
    pthread_join(thread, NULL);
    assert_int_equal(held, 0);
}

static void *measure_room(void *capacity)
{
    free(malloc(SIZE));
    *(size_t *)capacity = tlab_capacity(&pfa_heap->tlabs[small_class_of(SIZE)]);
    warm_up(SIZE);
    return NULL;
}

/* A sweep between the two threads takes the room, so there are many tries. */
static void a_new_thread_starts_with_the_room_of_one_that_has_just_ended(void **state)
{
    size_t capacity = 0;
    for (int i = 0; i < 100 && capacity == 0; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, measure_room, &capacity);
        pthread_join(thread, NULL);
    }
    assert_true(capacity != 0);
}

static bool is_diverted(uintptr_t chunk)
{
    return LOAD(entry_of((void *)chunk)->diverted) & granule_bit((void *)chunk);
}

static void a_loop_does_not_keep_reusing_the_neighbour_of_a_sample(void **state)
{
    enum { SMALL = 48, TRIES = 64 };
    void *samples[TRIES], *others[TRIES], *neighbour = NULL;
    for (size_t i = 0; i < TRIES; i++) {
        profalloc_set_sample_rate(1);
        samples[i] = malloc(SMALL);
        profalloc_set_sample_rate(0);
        others[i] = malloc(SMALL);
    }
    warm_up(SMALL);
    for (size_t i = 0; i < TRIES && !neighbour; i++)
        neighbour = is_diverted((uintptr_t)others[i]) ? others[i] : NULL;
    assert_non_null(neighbour);
    free(neighbour);
    size_t detours = 0;
    for (int i = 0; i < WARM_UP; i++) {
        void *chunk = malloc(SMALL);
        detours += is_diverted((uintptr_t)chunk);
        free(chunk);
    }
    assert_in_range(detours, 0, WARM_UP / 10);
    for (size_t i = 0; i < TRIES; i++) {
        free(samples[i]);
        free(others[i] == neighbour ? NULL : others[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_chunk_that_was_freed_last_comes_back_first_and_is_not_live_meanwhile),
        cmocka_unit_test(marked_chunks_leave_the_tlab_when_recording_ends),
        cmocka_unit_test(a_class_that_a_thread_seldom_uses_holds_nothing),
        cmocka_unit_test(a_new_thread_starts_with_the_room_of_one_that_has_just_ended),
        cmocka_unit_test(a_loop_does_not_keep_reusing_the_neighbour_of_a_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
