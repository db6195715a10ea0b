/* The arena, and the list, sort and map that live in it. */
#include "profile/support/collections.h"
#include "test/support/support.h"

enum { COUNT = 10001, KEYS = 100 };

static bool is_smaller(const void *a, const void *b, const void *unused)
{
    return *(const uint64_t *)a < *(const uint64_t *)b;
}

static void the_sort_orders_and_keeps_equals_in_place(void **state)
{
    struct arena arena = { 0 };
    struct list list = { 0 };
    uint64_t seed = 1, *values = ARENA_NEW(&arena, uint64_t, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = next_random(&seed) % KEYS;
        pfa_list_append(&arena, &list, &values[i]);
    }
    assert_true(pfa_sort(&arena, list.items, list.count, is_smaller, NULL));
    for (size_t i = 1; i < COUNT; i++) {
        const uint64_t *before = list.items[i - 1], *after = list.items[i];
        assert_true(*before < *after || (*before == *after && before < after));
    }
    pfa_arena_free(&arena);
}

static void the_map_finds_what_was_put_and_nothing_else(void **state)
{
    struct arena arena = { 0 };
    struct map map = { 0 };
    char *values = ARENA_NEW(&arena, char, COUNT);
    for (uint64_t i = 0; i < COUNT; i++)
        assert_true(pfa_map_put(&arena, &map, i << 40, &values[i]));
    for (uint64_t i = 0; i < COUNT; i++) {
        assert_ptr_equal(pfa_map_get(&map, i << 40), &values[i]);
        assert_null(pfa_map_get(&map, (i << 40) + 1));
    }
    pfa_arena_free(&arena);
}

static void an_impossible_request_marks_the_arena(void **state)
{
    struct arena arena = { 0 };
    assert_null(pfa_arena_allocate(&arena, SIZE_MAX / 2 + 2, 2));
    assert_true(arena.has_failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sort_orders_and_keeps_equals_in_place),
        cmocka_unit_test(the_map_finds_what_was_put_and_nothing_else),
        cmocka_unit_test(an_impossible_request_marks_the_arena),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
