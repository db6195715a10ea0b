/* Source paths, symbols and the choice of a stack's heading. */
#include "test/support/support.h"

#include "profile/inspect/symbols/lookup.h"
#include "profile/inspect/symbols/origin.h"
#include "profile/inspect/symbols/paths.h"

#include <signal.h>
#include <string.h>
#include <sys/time.h>

static void paths_lose_their_dot_steps(void **state)
{
    static const char *const cases[][2] = {
        { "/nowhere/build/../src//./a.c", "/nowhere/src/a.c" },
        { "./string/./string/strdup.c", "string/strdup.c" },
        { "./csu/../sysdeps/start.h", "sysdeps/start.h" },
        { "./lib/./other/a.c", "lib/other/a.c" },
        { "a/../../../b/..c/.d", "../../b/..c/.d" },
        { "", "" },
    };
    struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(pfa_tidy_path(&arena, cases[i][0]), cases[i][1]);
    pfa_arena_free(&arena);
}

static void a_step_up_from_a_symbolic_link_leads_where_the_compiler_went(void **state)
{
    RUN_OK(.shell = "cd \"$SCRATCH\" && mkdir -p usr/bin && touch usr/a.h && ln -s usr/bin bin");
    struct arena arena = { 0 };
    assert_contains(pfa_tidy_path(&arena, scratch_path("bin/../a.h")), "/usr/a.h");
    pfa_arena_free(&arena);
}

static void only_paths_under_the_folder_are_shortened(void **state)
{
    assert_string_equal(pfa_path_within("/app/src/a.c", "/app"), "src/a.c");
    assert_string_equal(pfa_path_within("/apple/a.c", "/app"), "/apple/a.c");
    assert_string_equal(pfa_path_within("/app/a.c", "/"), "/app/a.c");
    assert_string_equal(pfa_path_within("/app/a.c", ""), "/app/a.c");
}

static void a_compilers_copy_of_a_function_has_the_functions_name(void **state)
{
    static const char *const cases[][2] = {
        { "parse.part.0", "parse" },
        { "parse.constprop.0.isra.0", "parse" },
        { "parse.cold", "parse" },
        { "main.main", "main.main" },
        { "main.coldStart", "main.coldStart" },
        { ".cold", ".cold" },
    };
    struct arena arena = { 0 };
    struct names names = { .arena = &arena };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct text_entry *symbol =
            pfa_text_set_add(&arena, &names.symbols, cases[i][0], strlen(cases[i][0]));
        pfa_demangle_symbols(&names);
        assert_string_equal(symbol->value ? symbol->value : symbol->text, cases[i][1]);
    }
    pfa_arena_free(&arena);
}

static const char *volatile test_frame;
static volatile sig_atomic_t signal_count, has_strayed;

static void note_the_stack(int number)
{
    has_strayed |= (uintptr_t)test_frame - (uintptr_t)__builtin_frame_address(0) > MIB;
    signal_count++;
}

static void no_signal_is_handled_on_the_demanglers_stack(void **state)
{
    /* Most of the time goes to this name, whose length doubles with each part. */
    const char *symbol = "_Z1f1AIiiE";
    for (const char *last = "0123456789ABCDEFGH"; *last; last++)
        symbol = formatted("%sS_IS%c_S%c_E", symbol, *last, *last);
    struct arena arena = { 0 };
    struct names names = { .arena = &arena };
    const struct text_entry *entry =
        pfa_text_set_add(&arena, &names.symbols, symbol, strlen(symbol));
    test_frame = __builtin_frame_address(0);
    sigaction(SIGPROF, &(struct sigaction){ .sa_handler = note_the_stack }, NULL);
    const struct timeval period = { .tv_usec = 1000 };
    assert_int_equal(setitimer(ITIMER_PROF, &(struct itimerval){ period, period }, NULL), 0);
    while (signal_count < 10)
        pfa_demangle_symbols(&names);
    setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
    assert_false(has_strayed);
    assert_null(entry->value);
    pfa_arena_free(&arena);
}

static void standard_functions_are_told_from_those_that_only_mention_them(void **state)
{
    static const char *const standard[] = {
        "_ZNSt6vectorIiSaIiEE7reserveEm",
        "_ZNKSt8functionIFvvEEclEv",
        "_ZSt11make_uniqueIiEvv",
        "_ZNSaIcE8allocateEm",
        "_ZZNSt9once_flag4callEvENUlvE_4_FUNEv",
        "_ZN9__gnu_cxx13new_allocatorIiE8allocateEmPKv",
        "_Znwm",
        "strdup",
        "_IO_file_doallocate",
    };
    static const char *const own[] = {
        "_Z4fillRSt6vectorIiSaIiEE",
        "_ZN5Store3addESs",
        "_ZZ4mainENKUlvE_clEv",
        "_ZN4PoolnwEm",
        "strdup_all",
        "main",
        "",
    };
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        assert_true(pfa_is_standard_function(standard[i], NULL));
    for (size_t i = 0; i < COUNT_OF(own); i++)
        assert_false(pfa_is_standard_function(own[i], "/app/bits/a.cc"));
    assert_true(pfa_is_standard_function("operator()", "/opt/gcc/include/c++/12/bits/invoke.h"));
    assert_true(pfa_is_standard_module("/lib/libc.so.6"));
    assert_false(pfa_is_standard_module("/lib/libcurl.so.4"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_lose_their_dot_steps),
        cmocka_unit_test(a_step_up_from_a_symbolic_link_leads_where_the_compiler_went),
        cmocka_unit_test(only_paths_under_the_folder_are_shortened),
        cmocka_unit_test(a_compilers_copy_of_a_function_has_the_functions_name),
        cmocka_unit_test(no_signal_is_handled_on_the_demanglers_stack),
        cmocka_unit_test(standard_functions_are_told_from_those_that_only_mention_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
