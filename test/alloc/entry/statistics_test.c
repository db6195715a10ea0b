/* glibc's functions for inspecting malloc. */
#include "alloc/base/base.h"
#include "profalloc.h"
#include "test/support/support.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1000, SIZE = 2048 };

static void *chunks[COUNT];

static void mallinfo2_counts_each_chunk_at_its_usable_size(void **state)
{
    struct mallinfo2 before = mallinfo2();
    for (size_t i = 0; i < COUNT; i++)
        chunks[i] = malloc(SIZE - 1);
    void *huge = malloc(64 * MIB);
    struct mallinfo2 during = mallinfo2();
    assert_int_equal(during.uordblks - before.uordblks, COUNT * SIZE);
    assert_int_equal(during.hblkhd - before.hblkhd, malloc_usable_size(huge));
    assert_int_equal(during.hblks - before.hblks, 1);
    assert_int_equal(during.arena, during.uordblks + during.fordblks);
    free(huge);
    for (size_t i = 0; i < COUNT; i++)
        free(chunks[i]);
    assert_int_equal(mallinfo2().uordblks, before.uordblks);
}

static void malloc_trim_returns_what_mallinfo2_calls_releasable(void **state)
{
    free(malloc(3 * MIB));
    assert_true(mallinfo2().keepcost >= 3 * MIB);
    assert_int_equal(malloc_trim(0), 1);
    assert_true(mallinfo2().keepcost < MIB);
    assert_int_equal(malloc_trim(0), 0);
}

static void the_totals_follow_the_heap_and_fill_in_the_size_given(void **state)
{
    struct profalloc_totals before, during, after;
    profalloc_get_totals(&before, sizeof before);
    void *huge = malloc(100 * MIB);
    profalloc_get_totals(&during, sizeof during);
    assert_int_equal(during.in_chunks - before.in_chunks, malloc_usable_size(huge));
    assert_in_range(during.live - before.live, 99 * MIB, 101 * MIB);
    assert_true(during.mapped >= during.in_chunks);
    free(huge);
    memset(&after, 0xff, sizeof after);
    profalloc_get_totals(&after, offsetof(struct profalloc_totals, in_chunks));
    assert_true(after.live < before.live + MIB && after.peak >= during.live);
    assert_int_equal(after.in_chunks, UINT64_MAX);
}

static void print_with_a_huge_chunk(void)
{
    chunks[0] = malloc(64 * MIB);
    malloc_stats();
    if (malloc_info(0, stdout) != 0 || malloc_info(1, stdout) != -1 || errno != EINVAL ||
        fflush(stdout) != 0)
        abort();
}

static void malloc_stats_and_malloc_info_print_the_figures(void **state)
{
    void *twin = malloc(64 * MIB);
    size_t usable = malloc_usable_size(twin);
    free(twin);
    struct outcome outcome = RUN_OK(.function = print_with_a_huge_chunk);
    assert_contains(outcome.errors, formatted("mmap bytes       =   %zu\n", usable));
    assert_contains(outcome.output,
                    formatted("<total type=\"mmap\" count=\"1\" size=\"%zu\"/>\n", usable));
    assert_contains(outcome.output, "</malloc>\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mallinfo2_counts_each_chunk_at_its_usable_size),
        cmocka_unit_test(malloc_trim_returns_what_mallinfo2_calls_releasable),
        cmocka_unit_test(the_totals_follow_the_heap_and_fill_in_the_size_given),
        cmocka_unit_test(malloc_stats_and_malloc_info_print_the_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
