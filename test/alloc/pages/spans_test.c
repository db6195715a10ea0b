/* Spans, the runs that they come from, and purging. */
#include "alloc/heap/invariants.h"
#include "alloc/pages/purge.h"
#include "test/support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SPARSE(units) ((struct span_need){ units, 1, 0 })
#define DENSE(units) ((struct span_need){ units, 1, units })

static size_t dirty_bytes(void)
{
    return pfa_segment_totals(false).dirty;
}

static void bitmap_ranges_agree_with_single_bits(void **state)
{
    enum { BITS = 4 * WORD_BITS };
    uint64_t words[BITS / WORD_BITS] = { 0 }, seed = 1;
    bool bits[BITS] = { 0 };
    for (int round = 0; round < 5000; round++) {
        size_t from = next_random(&seed) % BITS, to = from + next_random(&seed) % (BITS - from + 1);
        bool value = next_random(&seed) % 2;
        size_t count = 0, first = to, end = from;
        for (size_t i = from; i < to; i++) {
            count += bits[i];
            first = bits[i] == value ? LESSER(first, i) : first;
            end = bits[i] == value ? i + 1 : end;
            bits[i] = value;
        }
        assert_int_equal(bitmap_count(words, from, to), count);
        assert_int_equal(bitmap_find(words, from, to, value), first);
        assert_int_equal(bitmap_find_end(words, from, to, value), end);
        bitmap_fill(words, from, to, value);
    }
}

static void neighbours_merge_and_serve_a_longer_request(void **state)
{
    pfa_purge_everything();
    struct span whole = pfa_span_take(SPARSE(90));
    for (size_t i = 0; i < 3; i++)
        pfa_span_give(whole.segment, whole.start + (2 * i % 3) * 30 * UNIT_SIZE, 30);
    struct span again = pfa_span_reuse(SPARSE(90));
    assert_ptr_equal(again.start, whole.start);
    assert_int_equal(again.dirty_to - again.dirty_from, 90 * UNIT_SIZE);
    assert_null(pfa_check_segments());
    pfa_span_give(again.segment, again.start, 90);
}

static void a_span_grows_only_into_free_units(void **state)
{
    struct span span = pfa_span_take(SPARSE(20));
    char *middle = span.start + 10 * UNIT_SIZE;
    pfa_span_give(span.segment, middle, 5);
    assert_false(pfa_span_extend(span.segment, middle, 6));
    assert_true(pfa_span_extend(span.segment, middle, 5));
    pfa_span_give(span.segment, span.start, 20);
    assert_null(pfa_check_segments());
}

/* Frees every other span of 512 KiB, and prints how many MiB of those stay resident. */
static void make_holes(size_t bytes)
{
    enum { UNITS = 512 * KIB / UNIT_SIZE };
    static struct span spans[256];
    size_t count = 2 * bytes / (UNITS * UNIT_SIZE);
    pfa_purge_everything();
    for (size_t i = 0; i < count; i++)
        spans[i] = pfa_span_take(SPARSE(UNITS));
    for (size_t i = 0; i < count; i += 2)
        pfa_span_give(spans[i].segment, spans[i].start, UNITS);
    pfa_purge_excess(bytes);
    dprintf(STDOUT_FILENO, "%zu", dirty_bytes() / MIB);
}

static void make_few_holes(void)
{
    make_holes(15 * MIB);
}

static void make_many_holes(void)
{
    make_holes(64 * MIB);
}

/* In children, since a purge teaches the process's allowance. */
static void only_a_large_excess_is_taken_from_between_survivors(void **state)
{
    assert_in_range(strtoul(RUN_OK(.function = make_few_holes).output, NULL, 10), 14, 15);
    assert_in_range(strtoul(RUN_OK(.function = make_many_holes).output, NULL, 10), 1, 32);
}

static void a_burst_goes_at_once_but_one_that_recurs_is_kept_until_it_ages(void **state)
{
    const size_t units = 32 * MIB / UNIT_SIZE;
    pfa_purge_everything();
    size_t kept[2];
    for (size_t round = 0; round < 2; round++) {
        struct span span = pfa_span_reuse(DENSE(units));
        span = span.start ? span : pfa_span_take(DENSE(units));
        pfa_span_give(span.segment, span.start, units);
        pfa_purge_excess(units * UNIT_SIZE);
        kept[round] = dirty_bytes();
    }
    assert_in_range(kept[0], 0, 8 * MIB);
    assert_in_range(kept[1], 32 * MIB, 40 * MIB);
    for (int period = 0; period < 2; period++) {
        assert_true(dirty_bytes() >= 32 * MIB);
        pfa_purge_start_ageing();
        assert_true(pfa_purge_aged(UINT64_MAX));
    }
    assert_in_range(dirty_bytes(), 0, MIB);
}

static void a_sparse_span_takes_no_clean_unit_that_may_become_a_huge_page(void **state)
{
    pfa_purge_everything();
    /* Where a page is several units, a purge has to leave some. */
    while (pfa_span_reuse(SPARSE(1)).start)
        continue;
    struct span dense = pfa_span_take(DENSE(20));
    char *last_half = dense.start + 10 * UNIT_SIZE;
    pfa_span_give(dense.segment, last_half, 10);
    assert_null(pfa_span_reuse(SPARSE(11)).start);
    assert_false(pfa_span_extend(dense.segment, last_half, 11));
    assert_ptr_equal(pfa_span_reuse(SPARSE(10)).start, last_half);
    pfa_span_give(dense.segment, dense.start, 20);
}

static void a_wholly_free_segment_is_unmapped(void **state)
{
    pfa_purge_everything();
    size_t before = pfa_segment_totals(false).mapped;
    struct span span = pfa_span_take(DENSE(LARGEST_SEGMENT_CHUNK / UNIT_SIZE));
    assert_true(pfa_segment_totals(false).mapped > before);
    pfa_span_give(span.segment, span.start, LARGEST_SEGMENT_CHUNK / UNIT_SIZE);
    pfa_purge_everything();
    assert_int_equal(pfa_segment_totals(false).mapped, before);
}

static void a_long_span_among_huge_pages_is_reused_though_its_end_is_clean(void **state)
{
    enum { UNITS = 12 * UNITS_PER_HUGE_PAGE };
    pfa_purge_everything();
    struct span first = pfa_span_take((struct span_need){ UNITS, 1, UNITS_PER_HUGE_PAGE });
    pfa_span_give(first.segment, first.start, UNITS);
    struct span again = pfa_span_reuse(SPARSE(UNITS + 1));
    assert_ptr_equal(again.start, first.start);
    pfa_span_give(again.segment, again.start, UNITS + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bitmap_ranges_agree_with_single_bits),
        cmocka_unit_test(neighbours_merge_and_serve_a_longer_request),
        cmocka_unit_test(a_span_grows_only_into_free_units),
        cmocka_unit_test(only_a_large_excess_is_taken_from_between_survivors),
        cmocka_unit_test(a_burst_goes_at_once_but_one_that_recurs_is_kept_until_it_ages),
        cmocka_unit_test(a_sparse_span_takes_no_clean_unit_that_may_become_a_huge_page),
        cmocka_unit_test(a_long_span_among_huge_pages_is_reused_though_its_end_is_clean),
        cmocka_unit_test(a_wholly_free_segment_is_unmapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
