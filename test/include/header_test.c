/* profalloc.h and its macros compile without a warning under each strict language standard. */
#include "test/support/support.h"

static void compile(const char *compiler_and_language, const char *standard)
{
    RUN_OK(.shell = formatted("%s -std=%s -pedantic-errors -Wall -Wextra -Wshadow -Wconversion "
                              "-Wundef -Werror -Iinclude -DPROFALLOC_SAMPLE_RATE=4096 "
                              "-c test/include/uses_macros.c -o $SCRATCH/uses_macros.o",
                              compiler_and_language, standard));
}

static void it_is_strict_c(void **state)
{
    compile("$CC -Wstrict-prototypes", "c99");
    compile("$CC -Wstrict-prototypes", "c11");
    compile("$CC -Wstrict-prototypes", "c2x");
}

static void it_is_strict_cxx(void **state)
{
    compile("$CXX -x c++", "c++11");
    compile("$CXX -x c++", "c++17");
    compile("$CXX -x c++", "c++20");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_strict_c),
        cmocka_unit_test(it_is_strict_cxx),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
