/* Which frame leads a stack, given the names of wrappers as people type them. */
#include "test/support/support.h"

#include "profile/inspect/symbols/origin.h"

enum { MOST_FRAMES = 8 };

#define ORIGIN(wrappers, ...) origin_of(wrappers, (const char *[]){ __VA_ARGS__, NULL })

static const char *origin_of(const char *wrappers, const char *const *functions)
{
    struct profalloc_frame frames[MOST_FRAMES];
    const struct profalloc_frame *pointers[MOST_FRAMES];
    size_t count = 0;
    for (; functions[count]; count++) {
        frames[count] = (struct profalloc_frame){ count, .function = functions[count],
                                                  .symbol = functions[count] };
        pointers[count] = &frames[count];
    }
    struct arena arena = { 0 };
    struct profalloc_stack stack = { .frames = pointers, .frame_count = count };
    pfa_choose_origin(&stack, pfa_find_roles(&arena, pointers, count, wrappers));
    pfa_arena_free(&arena);
    return stack.origin->function;
}

static void the_origin_is_beyond_the_outermost_wrapper(void **state)
{
    assert_string_equal(ORIGIN(NULL, "strdup", "xstrdup", "parse", "main"), "parse");
    assert_string_equal(ORIGIN(NULL, "AllocSetAlloc", "palloc", "plan", "main"), "plan");
    assert_string_equal(ORIGIN(NULL, "g_malloc", "g_malloc0_n", "qsort", "sort"), "sort");
    assert_string_equal(ORIGIN(NULL, "xmalloc_stats", "main"), "xmalloc_stats");
}

static void a_stack_that_ends_in_a_wrapper_keeps_its_heading(void **state)
{
    assert_string_equal(ORIGIN(NULL, "strdup", "xstrdup"), "xstrdup");
    assert_string_equal(ORIGIN(NULL, "helper", "xmalloc", "_start"), "helper");
}

static void a_wrapper_may_be_typed_bare_or_pasted(void **state)
{
    static const char cxx[] =
        "void* db::(anonymous namespace)::Pool<int, 2>::get<char>(int, bool) const";
    static const char *const fitting[] = { "get",   "pool::GET",       "other , Pool::get() ,",
                                           "db::*", "Pool<T, N>::get", cxx };
    static const char *const others[] = { "et", "ge", "Pool", "db::get", "int", "", "bool" };
    for (size_t i = 0; i < COUNT_OF(fitting); i++)
        assert_string_equal(ORIGIN(fitting[i], cxx, "main"), "main");
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_string_equal(ORIGIN(others[i], cxx, "main"), cxx);
    assert_string_equal(ORIGIN("Pool::get", "<app::Pool<u8> as app::Source>::get::<u8>", "main"),
                        "main");
    assert_string_equal(ORIGIN("Pool::operator new", "Pool::operator new(unsigned long)", "main"),
                        "main");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_origin_is_beyond_the_outermost_wrapper),
        cmocka_unit_test(a_stack_that_ends_in_a_wrapper_keeps_its_heading),
        cmocka_unit_test(a_wrapper_may_be_typed_bare_or_pasted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
