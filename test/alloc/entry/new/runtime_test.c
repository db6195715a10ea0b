/* operator new keeps the standard's promises with whichever C++ runtime the program has. */
#include "test/support/support.h"

#define PROGRAM(name) BUILT("test/alloc/entry/new/programs/" name)

static void failure_calls_the_handler_then_throws_or_returns_null(void **state)
{
    RUN_OK(.program = PROGRAM("exhaustion"), .preload = true);
}

static void failure_is_the_same_with_a_static_runtime(void **state)
{
    RUN_OK(.program = PROGRAM("exhaustion.static"));
    RUN_OK(.program = PROGRAM("exhaustion.static-runtime"));
}

static void failure_is_the_same_in_a_plugin_of_a_c_program(void **state)
{
    RUN_OK(.program = PROGRAM("plugin_host"), .preload = true,
           .arguments = { PROGRAM("exhaustion.plugin") });
}

static void failure_is_the_same_with_libcxx(void **state)
{
    if (is_emulated())
        skip();
    RUN_OK(.program = PROGRAM("exhaustion.libcxx"), .preload = true);
}

static void each_plugin_gets_its_own_runtime(void **state)
{
    RUN_OK(.program = PROGRAM("plugin_host"), .preload = true,
           .arguments = { PROGRAM("exhaustion.own-runtime-plugin"), PROGRAM("exhaustion.plugin"),
                          is_emulated() ? NULL : PROGRAM("exhaustion.libcxx-plugin") });
}

static void a_program_that_never_names_bad_alloc_can_catch_it(void **state)
{
    assert_contains(RUN_OK(.program = PROGRAM("catch_base.static")).output, "std::bad_alloc");
    assert_contains(RUN_OK(.program = PROGRAM("catch_base.static-runtime")).output,
                    "std::bad_alloc");
}

static void new_succeeds_once_the_handler_has_made_room(void **state)
{
    if (is_emulated())
        skip();
    RUN_OK(.program = PROGRAM("exhaustion"), .arguments = { "recover" }, .preload = true);
}

static void a_handler_may_end_its_thread(void **state)
{
    RUN_OK(.program = PROGRAM("exhaustion"), .arguments = { "exit-thread" }, .preload = true);
}

/* Without the library, libstdc++'s operators show what is right. */
static void other_forms_forward_to_a_replaced_new_and_delete(void **state)
{
    const char *expected = RUN_OK(.program = PROGRAM("replacing")).output;
    assert_contains(expected, "delete[](operator new[](size), size): own-new own-delete");
    assert_string_equal(RUN_OK(.program = PROGRAM("replacing"), .preload = true).output, expected);
    assert_string_equal(RUN_OK(.program = PROGRAM("replacing.static")).output, expected);
}

static void only_array_forms_forward_to_replaced_array_forms(void **state)
{
    const char *expected = RUN_OK(.program = PROGRAM("replacing.arrays")).output;
    assert_contains(expected, "delete(operator new(size), size):\n");
    assert_string_equal(RUN_OK(.program = PROGRAM("replacing.arrays"), .preload = true).output,
                        expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failure_calls_the_handler_then_throws_or_returns_null),
        cmocka_unit_test(failure_is_the_same_with_a_static_runtime),
        cmocka_unit_test(failure_is_the_same_in_a_plugin_of_a_c_program),
        cmocka_unit_test(failure_is_the_same_with_libcxx),
        cmocka_unit_test(each_plugin_gets_its_own_runtime),
        cmocka_unit_test(a_program_that_never_names_bad_alloc_can_catch_it),
        cmocka_unit_test(new_succeeds_once_the_handler_has_made_room),
        cmocka_unit_test(a_handler_may_end_its_thread),
        cmocka_unit_test(other_forms_forward_to_a_replaced_new_and_delete),
        cmocka_unit_test(only_array_forms_forward_to_replaced_array_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
