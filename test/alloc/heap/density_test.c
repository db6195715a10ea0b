/* Which chunks get huge pages. It counts the requests, since the system may have none. */
#include "alloc/heap/density.h"
#include "test/support/every_system_call.h"
#include "test/support/support.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static volatile size_t asked_for; /* The compiler thinks that malloc calls nothing here. */
static void *volatile kept;

long pfa_system_call(long number, const long arguments[6])
{
    if (number == SYS_madvise && arguments[2] == MADV_HUGEPAGE)
        asked_for += (size_t)arguments[1];
    return enter_kernel(number, arguments);
}

/* Each test has a process of its own, since the credit is the process's. */
#define TEST_APART(name)                     \
    static void name##_in_child(void);       \
    static void name(void **state)           \
    {                                        \
        RUN_OK(.function = name##_in_child); \
    }                                        \
    static void name##_in_child(void)

static void expect_between(size_t bytes, size_t least, size_t most)
{
    if (bytes < least || bytes > most) {
        fprintf(stderr, "%zu bytes of huge pages, not %zu to %zu\n", bytes, least, most);
        _Exit(1);
    }
}

/* Allocates chunks, writes the start of each, and returns the bytes of huge pages that they got. */
static size_t huge_bytes_of(int count, size_t size, size_t written)
{
    asked_for = 0;
    for (int i = 0; i < count; i++)
        kept = memset(malloc(size), 1, written);
    return asked_for;
}

TEST_APART(none_go_to_a_program_that_has_filled_nothing)
{
    expect_between(huge_bytes_of(20, 8 * MIB, 1), 0, 0);
    expect_between(huge_bytes_of(100, 256 * KIB, 1), 0, 0);
}

TEST_APART(most_of_a_run_of_filled_chunks_gets_them)
{
    expect_between(huge_bytes_of(32, 512 * KIB, 512 * KIB), 12 * MIB, 18 * MIB);
}

TEST_APART(a_long_chunk_gets_them_only_at_its_start)
{
    huge_bytes_of(2, 12 * MIB, 12 * MIB);
    expect_between(huge_bytes_of(1, 12 * MIB, 12 * MIB), HUGE_PAGE_SIZE, 4 * MIB);
}

TEST_APART(buffers_that_grow_share_a_huge_page)
{
    huge_bytes_of(3, MIB, MIB);
    size_t got = 0;
    for (size_t size = 1100 * KIB; size < 1900 * KIB; size += 32 * KIB) {
        got += huge_bytes_of(1, size, size);
        free(kept);
    }
    expect_between(got, HUGE_PAGE_SIZE, 2 * HUGE_PAGE_SIZE);
}

TEST_APART(calloc_gets_none)
{
    huge_bytes_of(2, 2 * MIB, 2 * MIB);
    asked_for = 0;
    kept = calloc(1, 4 * MIB);
    expect_between(asked_for, 0, 0);
}

TEST_APART(a_program_that_fills_every_other_chunk_soon_gets_none)
{
    size_t wasted = 0;
    for (int i = 0; i < 20; i++) {
        huge_bytes_of(1, 2 * MIB, 2 * MIB);
        wasted += huge_bytes_of(1, 2 * MIB, 1);
    }
    expect_between(wasted, 0, 4 * MIB);
}

/* As a queue of buffers does. */
TEST_APART(chunks_that_are_filled_only_once_the_next_exists_get_them)
{
    char *previous = malloc(512 * KIB);
    for (int i = 0; i < 32; i++) {
        char *next = malloc(512 * KIB);
        kept = memset(previous, 1, 512 * KIB);
        previous = next;
    }
    kept = previous;
    expect_between(asked_for, 12 * MIB, 18 * MIB);
}

TEST_APART(a_few_short_chunks_that_stay_empty_do_not_outweigh_many_filled_ones)
{
    huge_bytes_of(8, MIB, MIB);
    huge_bytes_of(3, 80 * KIB, 1);
    expect_between(huge_bytes_of(1, 4 * MIB, 4 * MIB), HUGE_PAGE_SIZE, 6 * MIB);
}

TEST_APART(a_chunk_that_was_filled_and_purged_counts_as_filled)
{
    huge_bytes_of(1, 12 * MIB, 12 * MIB);
    free(kept);
    malloc_trim(0);
    expect_between(huge_bytes_of(1, 12 * MIB, 12 * MIB), HUGE_PAGE_SIZE, 4 * MIB);
}

/* As an arena does whose blocks double in size now and then. */
TEST_APART(slabs_get_them_after_one_of_their_class_was_filled)
{
    huge_bytes_of(2000, KIB, KIB);
    size_t got = 0;
    for (size_t size = 16 * KIB; size <= 64 * KIB; size *= 2)
        got += huge_bytes_of((int)(2 * MIB / size), size, size);
    expect_between(got, 4 * MIB, 8 * MIB);
}

TEST_APART(slabs_whose_chunks_are_barely_used_get_none)
{
    huge_bytes_of(2000, KIB, KIB);
    expect_between(huge_bytes_of(1000, 32 * KIB, 100), 0, 0);
}

TEST_APART(much_filled_memory_earns_no_longer_loan)
{
    huge_bytes_of(100000, KIB, KIB);
    huge_bytes_of(1, 2 * MIB, 2 * MIB);
    expect_between(huge_bytes_of(1, 20 * MIB, 1), HUGE_PAGE_SIZE, 4 * MIB);
}

/* The temporaries earn the credit back, so only the disappointments end the waste. It takes four,
 * and the last is known one loan late, at its second look. */
TEST_APART(barely_used_chunks_between_filled_temporaries_soon_get_none)
{
    size_t wasted = 0;
    for (int i = 0; i < 8; i++) {
        for (int j = 0; j < 17; j++) {
            huge_bytes_of(1, 4 * MIB, 4 * MIB);
            free(kept);
            malloc_trim(0);
        }
        wasted += huge_bytes_of(1, 16 * MIB, 1);
    }
    expect_between(wasted, 0, 20 * MIB);
}

TEST_APART(long_chunks_win_them_back_with_short_ones_in_between)
{
    huge_bytes_of(20, MIB, MIB);
    huge_bytes_of(4, MIB, 1);
    size_t got = 0;
    for (int i = 0; i < 60; i++)
        got += huge_bytes_of(1, 3 * MIB, 3 * MIB) + huge_bytes_of(1, 100 * KIB, 100 * KIB);
    expect_between(got, 60 * MIB, 200 * MIB);
}

/* Fills each size's one slab again, and takes a chunk of a new one. Once that has been freed, the
 * next thread's barely used chunks take its place. */
static void *spill_into_new_slabs(void *keeps_one)
{
    static void *chunks[9][65];
    huge_bytes_of(7, 70000, 1);
    for (size_t size = KIB, i = 0; size <= 4 * KIB; size += size < 2 * KIB ? 256 : 512, i++) {
        for (size_t j = 0; j < 64 * KIB / size + (keeps_one != NULL); j++)
            chunks[i][j] = memset(malloc(size), 1, size);
    }
    for (size_t i = 0; i < COUNT_OF(chunks); i++) {
        for (size_t j = keeps_one != NULL; j < COUNT_OF(chunks[i]); j++)
            free(chunks[i][j]);
    }
    memset(chunks, 0, sizeof chunks);
    return NULL;
}

TEST_APART(a_slab_that_is_filled_again_repays_no_other_slabs_loan)
{
    huge_bytes_of(32768, 64, 64);
    size_t got = 0;
    for (int round = 0; round < 100; round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, spill_into_new_slabs, round == 0 ? &got : NULL);
        pthread_join(thread, NULL);
        got += asked_for;
    }
    expect_between(got, 0, 8 * MIB);
}

TEST_APART(aligned_chunks_get_none)
{
    for (int i = 0; i < 40; i++)
        kept = memset(aligned_alloc(256 * KIB, 256 * KIB), 1, 256 * KIB);
    expect_between(asked_for, 0, 0);
}

TEST_APART(none_is_left_nearly_unused_at_the_end_of_a_segment)
{
    enum { COUNT = 23, SIZE = 2060 * KIB };
    expect_between(huge_bytes_of(COUNT, SIZE, SIZE), COUNT * SIZE * 3 / 4, COUNT * SIZE + MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(none_go_to_a_program_that_has_filled_nothing),
        cmocka_unit_test(most_of_a_run_of_filled_chunks_gets_them),
        cmocka_unit_test(a_long_chunk_gets_them_only_at_its_start),
        cmocka_unit_test(buffers_that_grow_share_a_huge_page),
        cmocka_unit_test(calloc_gets_none),
        cmocka_unit_test(a_program_that_fills_every_other_chunk_soon_gets_none),
        cmocka_unit_test(chunks_that_are_filled_only_once_the_next_exists_get_them),
        cmocka_unit_test(a_few_short_chunks_that_stay_empty_do_not_outweigh_many_filled_ones),
        cmocka_unit_test(a_chunk_that_was_filled_and_purged_counts_as_filled),
        cmocka_unit_test(slabs_get_them_after_one_of_their_class_was_filled),
        cmocka_unit_test(slabs_whose_chunks_are_barely_used_get_none),
        cmocka_unit_test(much_filled_memory_earns_no_longer_loan),
        cmocka_unit_test(barely_used_chunks_between_filled_temporaries_soon_get_none),
        cmocka_unit_test(long_chunks_win_them_back_with_short_ones_in_between),
        cmocka_unit_test(a_slab_that_is_filled_again_repays_no_other_slabs_loan),
        cmocka_unit_test(aligned_chunks_get_none),
        cmocka_unit_test(none_is_left_nearly_unused_at_the_end_of_a_segment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
