/* Which chunks get huge pages. It counts the requests, since the system may have none. */
#include "alloc/heap/density.h"
#include "test/support/every_system_call.h"
#include "test/support/support.h"

#include <malloc.h>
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

/* The temporaries earn the credit back, so only the disappointments end the waste. */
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
    expect_between(wasted, 0, 16 * MIB);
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
        cmocka_unit_test(a_chunk_that_was_filled_and_purged_counts_as_filled),
        cmocka_unit_test(slabs_get_them_after_one_of_their_class_was_filled),
        cmocka_unit_test(slabs_whose_chunks_are_barely_used_get_none),
        cmocka_unit_test(much_filled_memory_earns_no_longer_loan),
        cmocka_unit_test(barely_used_chunks_between_filled_temporaries_soon_get_none),
        cmocka_unit_test(aligned_chunks_get_none),
        cmocka_unit_test(none_is_left_nearly_unused_at_the_end_of_a_segment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
