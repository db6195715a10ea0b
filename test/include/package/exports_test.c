/* The shared library and the archive show a program nothing beyond what they promise. */
#include "test/support/support.h"

#define LIBRARY "$BUILD/libprofalloc.so"
#define DECLARED_IN_HEADER \
    "grep -oP '^(?!static|extern)[a-z].*\\b\\Kprofalloc_\\w+(?=\\()' include/profalloc.h"
/* What we replace or wrap: libc's names, and every replaceable operator that libstdc++ has. */
#define REPLACED                                                                            \
    "printf '%s\\n' malloc free calloc realloc reallocarray posix_memalign aligned_alloc "  \
    "memalign valloc pvalloc malloc_usable_size free_sized free_aligned_sized malloc_trim " \
    "mallinfo mallinfo2 malloc_stats malloc_info mallopt pthread_create; "                  \
    "nm -Dj --defined-only $($CXX -print-file-name=libstdc++.so) | grep -oP '^_Z[nd][wal]\\w+'"
#define ID_CHANGES \
    "setuid setgid seteuid setegid setreuid setregid setresuid setresgid setgroups initgroups"
/* Further names of libc's, one per line, in a file for each topic. */
#define WRAPPED "cat test/include/package/wrapped/*"
#define PROMISED(wrappers)                                                                        \
    "{ " DECLARED_IN_HEADER "; " REPLACED "; " WRAPPED "; printf '%s\\n' " wrappers "; } | sort " \
    "-u"

static void the_library_exports_the_interface_and_the_replaced_names_only(void **state)
{
    RUN_OK(.shell = PROMISED("__register_atfork " ID_CHANGES) " >$SCRATCH/promised; "
                                                              "nm -Dj --defined-only " LIBRARY
                                                              " | sort | diff $SCRATCH/promised -");
}

static void the_archives_other_names_have_our_prefix(void **state)
{
    RUN_OK(.shell =
               PROMISED("pthread_atfork __register_atfork capset") " >$SCRATCH/promised; "
                                                                   "nm -gj --defined-only "
                                                                   "$BUILD/libprofalloc.a | grep "
                                                                   "-v ^pfa_ | sort | "
                                                                   "diff $SCRATCH/promised -");
}

static void the_library_needs_only_libc(void **state)
{
    struct outcome needed = RUN_OK(.shell = "readelf -d " LIBRARY " | "
                                            "grep -oP 'NEEDED.*\\[\\K[^]]+' | grep -v ^ld-linux");
    assert_string_equal(needed.output, "libc.so.6\n");
}

static void the_library_starts_first_binds_at_once_and_stays_loaded(void **state)
{
    const char *dynamic = RUN_OK(.shell = "readelf -d " LIBRARY).output;
    assert_contains(dynamic, "[libprofalloc.so.1]");
    assert_contains(dynamic, "NOW NODELETE INITFIRST");
    assert_lacks(dynamic, "TEXTREL");
}

static void no_thread_local_access_can_call_malloc(void **state)
{
    const char *relocations = RUN_OK(.shell = "readelf -rW " LIBRARY).output;
    assert_lacks(relocations, "DTPMOD");
    assert_lacks(relocations, "TLSDESC");
}

/* Both are in files of which the library needs the rest. */
static void functions_that_only_the_command_calls_stay_out(void **state)
{
    const char *library = RUN_OK(.shell = "nm -j " LIBRARY " | grep ^pfa_").output;
    const char *archive = RUN_OK(.shell = "nm -j $BUILD/libprofalloc.a | grep ^pfa_").output;
    const char *const names[] = { "pfa_snapshot_finish_leaks", "pfa_pprof_set_duration" };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        assert_contains(archive, names[i]);
        assert_lacks(library, names[i]);
    }
}

static void the_stack_stays_unexecutable(void **state)
{
    RUN_OK(.shell = "readelf -lW " LIBRARY " | grep 'GNU_STACK.* RW  '");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_library_exports_the_interface_and_the_replaced_names_only),
        cmocka_unit_test(the_archives_other_names_have_our_prefix),
        cmocka_unit_test(the_library_needs_only_libc),
        cmocka_unit_test(the_library_starts_first_binds_at_once_and_stays_loaded),
        cmocka_unit_test(no_thread_local_access_can_call_malloc),
        cmocka_unit_test(functions_that_only_the_command_calls_stay_out),
        cmocka_unit_test(the_stack_stays_unexecutable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
