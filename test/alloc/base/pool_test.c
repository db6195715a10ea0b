/* Pools of fixed-size records. */
#include "alloc/base/pool.h"
#include "test/support/support.h"

enum { RECORD_SIZE = 128, RECORDS = 40000 };

static size_t *records[RECORDS];

static void take_and_number_all(struct pool *pool, struct pool_cache *cache)
{
    for (size_t i = 0; i < RECORDS; i++) {
        records[i] = pfa_pool_take_cached(pool, cache);
        records[i][1] = i + 1;
    }
    for (size_t i = 0; i < RECORDS; i++)
        assert_int_equal(records[i][1], i + 1);
}

static void give_all(struct pool *pool, struct pool_cache *cache)
{
    for (size_t i = 0; i < RECORDS; i++)
        pfa_pool_give_cached(pool, cache, records[i]);
    pfa_pool_flush(pool, cache);
}

static int count_numbered(void *record, void *count)
{
    *(size_t *)count += ((size_t *)record)[1] != 0;
    return 0;
}

static void given_records_are_reused_and_stay_visible(void **state)
{
    struct pool pool = { .record_size = RECORD_SIZE };
    struct pool_cache cache = { 0 };
    for (int round = 0; round < 3; round++) {
        take_and_number_all(&pool, &cache);
        give_all(&pool, &cache);
    }
    size_t count = 0;
    pfa_pool_visit(&pool, count_numbered, &count);
    assert_in_range(count, RECORDS, RECORDS + RECORDS / 10);
}

static void emptied_pages_go_back_to_the_system_but_stay_readable(void **state)
{
    struct pool pool = { .record_size = RECORD_SIZE, .returns_memory = true };
    struct pool_cache cache = { 0 };
    take_and_number_all(&pool, &cache);
    give_all(&pool, &cache);
    size_t zeroed = 0;
    for (size_t i = 0; i < RECORDS; i++)
        zeroed += records[i][1] == 0;
    assert_true(zeroed > RECORDS / 2);
    take_and_number_all(&pool, &cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(given_records_are_reused_and_stay_visible),
        cmocka_unit_test(emptied_pages_go_back_to_the_system_but_stay_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
