/* How stack ids become stacks that share their frames. */
#include "test/support/support.h"

#include "profile/inspect/symbols/symbolize.h"
#include "profile/record/unwind/stack_depot.h"
#include "profile/support/options.h"

static __attribute__((noinline)) uint32_t capture(unsigned depth)
{
    volatile uint32_t id = pfa_capture_stack(__builtin_return_address(0), depth);
    return id;
}

static void stacks_share_frames_and_each_record_knows_its_index(void **state)
{
    uint32_t first = capture(DEFAULT_STACK_DEPTH), second = capture(2);
    const uint32_t ids[] = { first, second, first };
    struct arena arena = { 0 };
    struct symbolized result;
    assert_true(pfa_symbolize(&arena, ids, COUNT_OF(ids), SYMBOL_NAMES, &result));

    const struct profalloc_stack *whole = result.stacks[0], *cut = result.stacks[1];
    assert_ptr_equal(result.stacks[2], whole);
    assert_true(cut->is_truncated && !whole->is_truncated);
    assert_true(cut->is_too_deep && !whole->is_too_deep);
    assert_ptr_not_equal(whole->frames[0], cut->frames[0]);
    assert_ptr_equal(whole->frames[1], cut->frames[1]);
    assert_string_equal(cut->heading->function, __func__);
    assert_null(cut->heading->file);
    assert_ptr_equal(cut->heading->module, result.modules[0]);
    assert_in_range(cut->heading->address, result.modules[0]->start, result.modules[0]->end);
    for (size_t i = 0; i < result.frame_count; i++)
        assert_int_equal(result.frames[i]->index, i);
    for (size_t i = 0; i < result.module_count; i++)
        assert_int_equal(result.modules[i]->index, i);
    pfa_arena_free(&arena);
}

static void lost_and_unknown_stacks_have_no_frames(void **state)
{
    const uint32_t ids[] = { LOST_STACK_ID, UINT32_MAX };
    struct arena arena = { 0 };
    struct symbolized result;
    assert_true(pfa_symbolize(&arena, ids, COUNT_OF(ids), SYMBOL_LINES, &result));
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        assert_int_equal(result.stacks[i]->id, ids[i]);
        assert_int_equal(result.stacks[i]->frame_count, 0);
        assert_null(result.stacks[i]->heading);
    }
    pfa_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_share_frames_and_each_record_knows_its_index),
        cmocka_unit_test(lost_and_unknown_stacks_have_no_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
