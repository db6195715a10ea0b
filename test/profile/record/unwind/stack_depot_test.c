/* The depot gives equal stacks one id and different stacks different ones, while they are used. */
#include "profile/record/unwind/stack_depot.h"
#include "test/support/support.h"

#include <sys/resource.h>

static uint32_t intern(const uint64_t *frames, unsigned depth, enum stack_end end,
                       bool should_be_new)
{
    bool is_new;
    uint64_t copy[LARGEST_STACK_DEPTH];
    uint32_t id = pfa_stack_intern(frames, depth, end, &is_new);
    assert_in_range(id, LOST_STACK_ID + 1, UINT32_MAX);
    assert_int_equal(is_new, should_be_new);
    struct stack stack = pfa_stack_copy(id, copy, COUNT_OF(copy));
    assert_int_equal(stack.id, id);
    assert_int_equal(stack.depth, depth);
    assert_int_equal(stack.end, end);
    assert_memory_equal(copy, frames, depth * sizeof *frames);
    return id;
}

static void order_depth_and_truncation_tell_stacks_apart(void **state)
{
    const uint64_t frames[] = { 7, 8, 7 };
    for (int is_first_round = 1; is_first_round >= 0; is_first_round--) {
        intern(frames, 2, STACK_WHOLE, is_first_round);
        intern(frames + 1, 2, STACK_WHOLE, is_first_round);
        intern(frames, 3, STACK_WHOLE, is_first_round);
        intern(frames, 3, STACK_CUT, is_first_round);
        intern(frames, 3, STACK_FOLDED, is_first_round);
    }
}

static void stacks_with_the_same_hash_are_told_apart(void **state)
{
    /* The third frame cancels what the first did to the hash. */
    for (int is_first_round = 1; is_first_round >= 0; is_first_round--) {
        for (uint64_t first = 1; first <= 5; first++) {
            uint64_t hash = hash_word(3 ^ first);
            intern((uint64_t[]){ first, 9, hash << 32 | hash >> 32 }, 3, STACK_WHOLE,
                   is_first_round);
        }
    }
}

static void the_lost_stack_is_empty_and_other_ids_have_no_record(void **state)
{
    assert_int_equal(pfa_stack_by_id(LOST_STACK_ID)->depth, 0);
    assert_null(pfa_stack_by_id(0));
    assert_null(pfa_stack_by_id(UINT32_MAX));
}

/* Returns how many stacks were taken. */
static uint64_t fill_depot(void)
{
    bool is_new;
    uint64_t frame = 1;
    while (pfa_stack_intern(&frame, 1, STACK_WHOLE, &is_new))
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
    for (uint64_t frame = 1; frame <= count + 100; frame++)
        intern(&frame, 1, STACK_WHOLE, frame > count);
}

static void want_of_memory_loses_only_the_new_stack(void **state)
{
    if (is_emulated())
        skip();
    RUN_OK(.function = run_out_of_memory);
}

static void stacks_of_every_depth_come_back_whole(void **state)
{
    uint64_t frames[LARGEST_STACK_DEPTH], seed = 1;
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        frames[i] = next_random(&seed);
    for (unsigned depth = 0; depth <= LARGEST_STACK_DEPTH; depth++) {
        uint32_t id = intern(frames, depth, STACK_CUT, true);
        assert_int_equal(intern(frames, depth, STACK_CUT, false), id);
    }
}

static void a_stack_goes_with_its_last_use_and_its_id_is_not_reused(void **state)
{
    static struct stack_alias alias;
    const uint64_t frame = 0xabcdef;
    uint32_t id = intern(&frame, 1, STACK_CUT, true);
    pfa_stack_add_alias(id, &alias);
    assert_true(pfa_stack_change_use(id, USE_NONE, USE_LIVE));
    assert_true(pfa_stack_change_use(id, USE_NONE, USE_HISTORY));
    assert_int_equal(pfa_stack_history_bytes(), 0);
    assert_true(pfa_stack_change_use(id, USE_LIVE, USE_NONE));
    assert_in_range(pfa_stack_history_bytes(), sizeof(struct frame_block), KIB);
    assert_int_equal(alias.id, id);

    assert_true(pfa_stack_change_use(id, USE_HISTORY, USE_NONE));
    assert_int_equal(pfa_stack_history_bytes(), 0);
    assert_int_equal(alias.id, 0);
    assert_int_equal(intern(&frame, 1, STACK_CUT, true), id + 1);
    assert_int_equal(pfa_stack_copy(id, NULL, 0).id, 0);
    assert_false(pfa_stack_change_use(id, USE_NONE, USE_LIVE));
}

static void the_tables_grow_and_shrink_without_losing_a_stack(void **state)
{
    enum { COUNT = 5 * BUCKETS_PER_PAGE, SURVIVOR_SPACING = 50 };
    static uint32_t ids[COUNT];
    for (uint64_t frame = 0; frame < COUNT; frame++)
        ids[frame] = intern(&frame, 1, STACK_FOLDED, true);
    for (size_t i = 0; i < COUNT; i++) {
        if (i % SURVIVOR_SPACING != 0)
            assert_true(pfa_stack_change_use(ids[i], USE_NONE, USE_NONE));
    }
    for (uint64_t frame = 0; frame < COUNT; frame++)
        intern(&frame, 1, STACK_FOLDED, frame % SURVIVOR_SPACING != 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_depth_and_truncation_tell_stacks_apart),
        cmocka_unit_test(stacks_with_the_same_hash_are_told_apart),
        cmocka_unit_test(the_lost_stack_is_empty_and_other_ids_have_no_record),
        cmocka_unit_test(want_of_memory_loses_only_the_new_stack),
        cmocka_unit_test(stacks_of_every_depth_come_back_whole),
        cmocka_unit_test(a_stack_goes_with_its_last_use_and_its_id_is_not_reused),
        cmocka_unit_test(the_tables_grow_and_shrink_without_losing_a_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
