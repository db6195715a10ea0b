/* Which frame leads a stack, given the names of wrappers as people type them. */
#include "test/support/support.h"

#include "profile/inspect/symbols/languages.h"
#include "profile/inspect/symbols/origin.h"

#include <string.h>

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

/* A frame is "symbol|file|module". One without a module has a perf map's name. */
static const char *origin_in_runtime(const char *wrappers, const char *const *texts)
{
    static struct arena arena;
    struct profalloc_frame frames[MOST_FRAMES];
    struct profalloc_module modules[MOST_FRAMES];
    const struct profalloc_frame *pointers[MOST_FRAMES];
    size_t count = 0;
    for (; texts[count]; count++) {
        char *rest = (char *)formatted("%s", texts[count]);
        const char *symbol = strsep(&rest, "|"), *file = strsep(&rest, "|");
        const struct code_name *name = pfa_parse_code_name(&arena, symbol);
        file = file ? file : name->file;
        modules[count] = (struct profalloc_module){ .path = rest };
        frames[count] = (struct profalloc_frame){ count, .module = rest ? &modules[count] : NULL,
                                                  .symbol = symbol, .function = name->function,
                                                  .full_path = *file ? file : NULL };
        pointers[count] = &frames[count];
    }
    struct profalloc_stack stack = { .frames = pointers, .frame_count = count };
    pfa_choose_origin(&stack, pfa_find_roles(&arena, pointers, count, wrappers));
    return stack.origin->function;
}

#define IN_RUNTIME(wrappers, ...) origin_in_runtime(wrappers, (const char *[]){ __VA_ARGS__, NULL })
#define EVAL "_PyEval_EvalFrameDefault|ceval.c|/opt/bin/python3.12"
#define NUMPY "py::ones:/env/lib/site-packages/numpy/numeric.py"
#define CGO "_cgo_1_Cfunc_f|/tmp/go-build/cgo-gcc-prolog|/app", "runtime.asmcgocall|asm.s|/app"

static void the_origin_is_beyond_a_runtime_and_its_packages(void **state)
{
    assert_string_equal(
        IN_RUNTIME(NULL, EVAL, NUMPY, EVAL, "py::load:/a.py", EVAL, "py::main:/a.py"), "load");
    assert_string_equal(IN_RUNTIME("load", EVAL, "py::Shop.load:/a.py", EVAL, "py::main:/a.py"),
                        "main");
    assert_string_equal(IN_RUNTIME(NULL, EVAL, NUMPY, EVAL, "py::<module>:/env/bin/serve"), "ones");
    assert_string_equal(IN_RUNTIME(NULL, "inflateInit|inflate.c|/usr/lib/libz.so.1",
                                   "void java.util.zip.Inflater.<init>()", "Interpreter",
                                   "void a.Shop.open()"),
                        "a.Shop.open()");
    assert_string_equal(IN_RUNTIME("get", CGO, "main._Cfunc_f|g.go|/app",
                                   "main.(*Pool).get|/a.go|/app", "main.main|/a.go|/app"),
                        "main.main");
}

static void native_code_of_the_users_own_stays_the_origin(void **state)
{
    assert_string_equal(IN_RUNTIME(NULL, "grow|/src/fast.c|/src/fast.so", EVAL, "py::main:/a.py"),
                        "grow");
    assert_string_equal(IN_RUNTIME(NULL, "grow|/src/engine.c|/app", CGO, "main.main|/a.go|/app"),
                        "grow");
    assert_string_equal(IN_RUNTIME(NULL, EVAL, "main|/src/host.c|/host"),
                        "_PyEval_EvalFrameDefault");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_origin_is_beyond_the_outermost_wrapper),
        cmocka_unit_test(a_stack_that_ends_in_a_wrapper_keeps_its_heading),
        cmocka_unit_test(a_wrapper_may_be_typed_bare_or_pasted),
        cmocka_unit_test(the_origin_is_beyond_a_runtime_and_its_packages),
        cmocka_unit_test(native_code_of_the_users_own_stays_the_origin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
