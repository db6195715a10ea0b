/* The depot gives equal stacks one id and different stacks different ones, up to its cap. */
#include "profile/record/unwind/capture.h"
#include "profile/record/unwind/stack_depot.h"
#include "test/support/support.h"

#include <sys/resource.h>

static const struct stack_record *intern(const uint64_t *frames, unsigned depth, bool is_truncated,
                                         bool should_be_new)
{
    bool is_new;
    const struct stack_record *record = pfa_stack_intern(frames, depth, is_truncated, &is_new);
    assert_non_null(record);
    assert_int_equal(is_new, should_be_new);
    assert_ptr_equal(pfa_stack_by_id(record->id), record);
    assert_int_equal(record->depth, depth);
    assert_int_equal(record->is_truncated, is_truncated);
    assert_memory_equal(record->frames, frames, depth * sizeof *frames);
    return record;
}

static void order_depth_and_truncation_tell_stacks_apart(void **state)
{
    const uint64_t frames[] = { 7, 8, 7 };
    for (int is_first_round = 1; is_first_round >= 0; is_first_round--) {
        intern(frames, 2, false, is_first_round);
        intern(frames + 1, 2, false, is_first_round);
        intern(frames, 3, false, is_first_round);
        intern(frames, 3, true, is_first_round);
    }
}

static void stacks_with_the_same_hash_are_told_apart(void **state)
{
    /* The third frame cancels what the first did to the hash. */
    for (int is_first_round = 1; is_first_round >= 0; is_first_round--) {
        for (uint64_t first = 1; first <= 5; first++) {
            uint64_t hash = hash_word(3 ^ first);
            intern((uint64_t[]){ first, 9, hash << 32 | hash >> 32 }, 3, false, is_first_round);
        }
    }
}

static void the_lost_stack_is_empty_and_other_ids_have_no_record(void **state)
{
    assert_int_equal(pfa_stack_by_id(LOST_STACK_ID)->depth, 0);
    assert_null(pfa_stack_by_id(0));
    assert_null(pfa_stack_by_id(STACK_ID_LIMIT - 1));
    assert_null(pfa_stack_by_id(UINT32_MAX));
}

/* Returns how many stacks were taken. */
static uint64_t fill_depot(void)
{
    bool is_new;
    uint64_t frame = 1;
    while (pfa_stack_intern(&frame, 1, false, &is_new))
        frame++;
    return frame - 1;
}

static void run_out_of_memory(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    setrlimit(RLIMIT_AS, &(struct rlimit){ 0, limit.rlim_max });
    uint64_t count = fill_depot();
    setrlimit(RLIMIT_AS, &limit);
    assert_in_range(count, 0, STACK_ID_LIMIT / 2);
    for (uint64_t frame = 1; frame <= count + 100; frame++)
        intern(&frame, 1, false, frame > count);
}

static void want_of_memory_loses_only_the_new_stack(void **state)
{
    if (is_emulated())
        skip();
    RUN_OK(.function = run_out_of_memory);
}

static void reach_the_cap(void)
{
    uint64_t count = fill_depot();
    assert_in_range(count, STACK_ID_LIMIT - 1000, STACK_ID_LIMIT);
    assert_non_null(pfa_stack_by_id(STACK_ID_LIMIT - 1));
    assert_int_equal(pfa_capture_stack(__builtin_return_address(0), 3), LOST_STACK_ID);
    for (uint64_t frame = 1; frame <= count; frame += 101)
        intern(&frame, 1, false, false);
}

static void at_the_cap_new_stacks_are_lost_and_old_ones_are_found(void **state)
{
    RUN_OK(.function = reach_the_cap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_depth_and_truncation_tell_stacks_apart),
        cmocka_unit_test(stacks_with_the_same_hash_are_told_apart),
        cmocka_unit_test(the_lost_stack_is_empty_and_other_ids_have_no_record),
        cmocka_unit_test(want_of_memory_loses_only_the_new_stack),
        cmocka_unit_test(at_the_cap_new_stacks_are_lost_and_old_ones_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
