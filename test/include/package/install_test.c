/* Installs the project, and builds programs against it in each way that users do. */
#include "profalloc.h"
#include "test/support/support.h"

#include <stdlib.h>

#define CONSUMER "test/include/package/consumer"
/* Works on a copy of the build folder, so that it can change settings. */
#define MAKE "make -s BUILD=$SCRATCH/build LDCONFIG=true "
#define SHARED "$(pkg-config --cflags --libs profalloc) -Wl,-rpath,$SCRATCH/prefix/lib"
#define ARCHIVE "-I$SCRATCH/prefix/include $SCRATCH/prefix/lib/libprofalloc.a"
#define FULLY_STATIC "-static $(pkg-config --static --cflags --libs profalloc)"
#define HELD_BYTES "123456 byte(s)"

static int install(void **state)
{
    /* The make that runs this test must not steer the ones that it starts. */
    static const char *const settings[] = { "MAKEFLAGS", "MFLAGS", "DESTDIR",    "BINDIR",
                                            "LIBDIR",    "MANDIR", "INCLUDEDIR", "DATADIR" };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        unsetenv(settings[i]);
    setenv("PKG_CONFIG_PATH", scratch_path("prefix/lib/pkgconfig"), true);
    RUN_OK(.shell = "mkdir $SCRATCH/build && cp -a $BUILD/objects $BUILD/settings $SCRATCH/build");
    RUN_OK(.shell = MAKE "install PREFIX=$SCRATCH/prefix");
    return 0;
}

static void expect_profile(const char *program)
{
    const char *report = RUN_OK(.program = scratch_path(program)).errors;
    assert_contains(report, HELD_BYTES);
    assert_contains(report, " in hold_memory");
    assert_contains(report, "created by T0");
    assert_contains(report, " in main");
}

static void expect_profile_when_linked(const char *flags)
{
    RUN_OK(.shell = formatted("$CC -g " CONSUMER "/threaded.c %s -o $SCRATCH/c", flags));
    expect_profile("c");
    RUN_OK(.shell =
               "[ -e $SCRATCH/cxx.o ] || "
               "$CXX -g -c -I$SCRATCH/prefix/include " CONSUMER "/threaded.cc -o $SCRATCH/cxx.o");
    RUN_OK(.shell = formatted("$CXX $SCRATCH/cxx.o %s -o $SCRATCH/cxx", flags));
    expect_profile("cxx");
}

static void c_and_cxx_link_with_the_shared_library(void **state)
{
    expect_profile_when_linked(SHARED);
}

static void c_and_cxx_link_with_the_archive(void **state)
{
    expect_profile_when_linked(ARCHIVE);
}

static void c_and_cxx_link_fully_static(void **state)
{
    expect_profile_when_linked(FULLY_STATIC);
}

/* As rustc links. A fork must still find every lock, and the command the records. */
static void lld_collects_no_section_that_the_archive_needs(void **state)
{
    if (is_emulated())
        skip();
#define SIZE_OF_LOCK_LIST(file) "size -A " file " | awk '/^pfa_ranked_locks/ { print $2 }'"
    expect_profile_when_linked("-fuse-ld=lld -Wl,--gc-sections " ARCHIVE);
    const char *whole = RUN_OK(.shell = SIZE_OF_LOCK_LIST("$BUILD/libprofalloc.so")).output;
    assert_true(strtol(whole, NULL, 10) > 0);
    assert_string_equal(RUN_OK(.shell = SIZE_OF_LOCK_LIST("$SCRATCH/c")).output, whole);
    RUN_OK(.shell = "readelf -S $SCRATCH/c | grep -F .note.profalloc");
}

static void the_archive_is_refused_in_a_shared_library(void **state)
{
    if (is_emulated())
        skip();
    struct outcome outcome =
        RUN(.shell = "$CC -shared -fPIC -fuse-ld=lld -Wl,--gc-sections " CONSUMER
                     "/threaded.c " ARCHIVE " -o $SCRATCH/plugin.so");
    assert_int_not_equal(outcome.status, 0);
    assert_contains(outcome.errors, "only_into_executables");
}

static void expect_report_at_exit(const char *program)
{
    struct outcome outcome =
        RUN_OK(.program = scratch_path(program), .environment = { "PROFALLOC_OUTPUT=stderr" });
    assert_contains(outcome.errors, HELD_BYTES);
}

static void a_program_that_never_names_malloc_still_gets_ours(void **state)
{
#define INDIRECT "$CC -D_GNU_SOURCE -Wl,--as-needed " CONSUMER "/indirect.c -o $SCRATCH/indirect "
    RUN_OK(.shell = INDIRECT SHARED);
    expect_report_at_exit("indirect");
    RUN_OK(.shell = INDIRECT FULLY_STATIC);
    expect_report_at_exit("indirect");
}

/* As when only one of the program's shared libraries links it. */
static void behind_libc_the_library_is_harmless_and_says_so(void **state)
{
    RUN_OK(.shell = "$CC " CONSUMER "/behind_libc.c -Wl,--no-as-needed -lc " SHARED
                    " -o $SCRATCH/behind");
    assert_contains(RUN_OK(.program = scratch_path("behind")).errors,
                    "libc.so.6, so its blocks are in no profile");
    RUN_OK(.shell = "$CC " CONSUMER "/behind_libc.c " SHARED " -o $SCRATCH/ahead");
    assert_lacks(RUN_OK(.program = scratch_path("ahead")).errors, "malloc comes from");
}

static void shared_libraries_register_fork_handlers_through_the_archive(void **state)
{
    RUN_OK(.shell = "$CC " CONSUMER "/threaded.c " ARCHIVE " -o $SCRATCH/linked && "
                    "nm -Dj --defined-only $SCRATCH/linked | grep -x __register_atfork");
}

static void cmake_finds_the_package_in_a_tree_that_was_moved(void **state)
{
    RUN_OK(.shell = MAKE "install PREFIX=/nowhere DESTDIR=$SCRATCH/moved && "
                         "cmake -S " CONSUMER " -B $SCRATCH/cmake "
                         "-DCMAKE_PREFIX_PATH=$SCRATCH/moved/nowhere && "
                         "cmake --build $SCRATCH/cmake",
           .environment = { "CFLAGS=", "CXXFLAGS=", "LDFLAGS=" });
    expect_profile("cmake/shared");
    expect_profile("cmake/static");
    expect_report_at_exit("cmake/indirect_shared");
    expect_report_at_exit("cmake/indirect_static");
}

static bool cmake_accepts(const char *request)
{
    return RUN(.shell =
                   "cmake -DPACKAGE_FIND_VERSION=$1 -DPACKAGE_FIND_VERSION_MAJOR=${1%%.*} -P $2",
               .arguments = { request, scratch_path("accepts.cmake") })
               .status == 0;
}

static void the_package_files_give_the_headers_version(void **state)
{
    const char *version = formatted("%d.%d.%d", PROFALLOC_VERSION_MAJOR, PROFALLOC_VERSION_MINOR,
                                    PROFALLOC_VERSION_PATCH);
    assert_string_equal(RUN_OK(.shell = "pkg-config --modversion profalloc").output,
                        formatted("%s\n", version));
    RUN_OK(.shell = "cd $SCRATCH && test -f prefix/lib/libprofalloc.so.$1 && "
                    "{ cat prefix/lib/cmake/profalloc/profalloc-config-version.cmake; "
                    "printf 'if(NOT PACKAGE_VERSION_COMPATIBLE)\\nmessage(FATAL_ERROR "
                    "no)\\nendif()\\n'; "
                    "} >accepts.cmake",
           .arguments = { version });
    assert_true(cmake_accepts(version));
    assert_true(cmake_accepts(formatted("%d.0", PROFALLOC_VERSION_MAJOR)));
    assert_false(
        cmake_accepts(formatted("%d.%d", PROFALLOC_VERSION_MAJOR, PROFALLOC_VERSION_MINOR + 1)));
}

static void uninstall_removes_what_a_staged_install_wrote(void **state)
{
#define STAGED " DESTDIR=\"$SCRATCH/a stage\" PREFIX='/opt/a b' "
#define LIST_STAGE "cd \"$SCRATCH/a stage/opt/a b\" && find . ! -type d"
    const char *files = RUN_OK(.shell = MAKE "install" STAGED "&& " LIST_STAGE).output;
    assert_contains(files, "./bin/profalloc\n");
    assert_contains(files, "./lib/libprofalloc.so.1\n");
    assert_contains(files, "./share/bash-completion/completions/profalloc\n");
    assert_contains(files, "./share/man/man1/profalloc.1\n");
    assert_contains(files, "./share/man/man3/profalloc_dump.3\n");
    assert_contains(read_file(scratch_path("a stage/opt/a b/lib/pkgconfig/profalloc.pc"), NULL),
                    "prefix=/opt/a\\ b\n");
    assert_string_equal(RUN_OK(.shell = MAKE "uninstall" STAGED "&& " LIST_STAGE).output, "");
}

static void the_command_finds_the_library_in_any_libdir(void **state)
{
    if (is_emulated())
        skip();
    RUN_OK(.shell = MAKE "install PREFIX=$SCRATCH/other LIBDIR=$SCRATCH/other/deep/er");
    assert_contains(
        RUN_OK(.shell = "$SCRATCH/other/bin/profalloc run -- cat /proc/self/maps").output,
        "/other/deep/er/libprofalloc.so");
}

static const char *rate_with(const char *flags, const char *variable)
{
    RUN_OK(.shell = formatted("$CC " CONSUMER "/rate.c %s -o $SCRATCH/rate", flags));
    return RUN_OK(.program = scratch_path("rate"), .environment = { variable }).output;
}

static void the_variable_beats_the_programs_macro_which_beats_the_librarys(void **state)
{
    RUN_OK(.shell = MAKE "install PREFIX=$SCRATCH/prefix PROFALLOC_SAMPLE_RATE=4k");
    static const char *const links[] = { SHARED, FULLY_STATIC };
    for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
        const char *with_macro = formatted("-DPROFALLOC_SAMPLE_RATE=0 %s", links[i]);
        assert_string_equal(rate_with(links[i], NULL), "4096");
        assert_string_equal(rate_with(links[i], "PROFALLOC_SAMPLE_RATE=7"), "7");
        assert_string_equal(rate_with(with_macro, NULL), "0");
        assert_string_equal(rate_with(with_macro, "PROFALLOC_SAMPLE_RATE=7"), "7");
    }
}

static void a_changed_rate_rebuilds_and_a_plain_install_keeps_it(void **state)
{
    RUN_OK(.shell =
               MAKE "install PREFIX=$SCRATCH/prefix PROFALLOC_SAMPLE_RATE=18446744073709551615");
    RUN_OK(.shell = MAKE "install PREFIX=$SCRATCH/prefix");
    assert_string_equal(rate_with(SHARED, NULL), "18446744073709551615");
}

static void only_a_changed_setting_makes_the_build_stale(void **state)
{
#define PLAN_INSTALL MAKE "-n install PREFIX=$SCRATCH/prefix "
    RUN_OK(.shell = MAKE "install PREFIX=$SCRATCH/prefix");
    assert_lacks(RUN_OK(.shell = PLAN_INSTALL).output, " -c ");
    assert_contains(RUN_OK(.shell = PLAN_INSTALL "CFLAGS=-Os").output,
                    "-Os -MMD -MP -c alloc/base/os.c");
}

static void a_checkout_whose_path_has_a_space_builds(void **state)
{
    RUN_OK(.shell = "mkdir \"$SCRATCH/a b\" && ln -sr * .ci \"$SCRATCH/a b\"");
    const char *plan = RUN_OK(.shell = "make -n -C \"$SCRATCH/a b\" BUILD=new demo deb").output;
    assert_contains(plan, "/a b/new'");
    assert_contains(plan, "dpkg-buildpackage");
}

static void a_bad_rate_is_refused_by_name(void **state)
{
    static const char *const values[] = { "fast", "-1", "18446744073709551616", "16E", "1'2" };
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        struct outcome outcome =
            RUN(.shell = MAKE "-n PROFALLOC_SAMPLE_RATE=$1", .arguments = { values[i] });
        assert_int_not_equal(outcome.status, 0);
        assert_contains(outcome.errors, formatted("=%s is not a sample rate", values[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_and_cxx_link_with_the_shared_library),
        cmocka_unit_test(c_and_cxx_link_with_the_archive),
        cmocka_unit_test(c_and_cxx_link_fully_static),
        cmocka_unit_test(lld_collects_no_section_that_the_archive_needs),
        cmocka_unit_test(the_archive_is_refused_in_a_shared_library),
        cmocka_unit_test(a_program_that_never_names_malloc_still_gets_ours),
        cmocka_unit_test(behind_libc_the_library_is_harmless_and_says_so),
        cmocka_unit_test(shared_libraries_register_fork_handlers_through_the_archive),
        cmocka_unit_test(cmake_finds_the_package_in_a_tree_that_was_moved),
        cmocka_unit_test(the_package_files_give_the_headers_version),
        cmocka_unit_test(uninstall_removes_what_a_staged_install_wrote),
        cmocka_unit_test(the_command_finds_the_library_in_any_libdir),
        cmocka_unit_test(the_variable_beats_the_programs_macro_which_beats_the_librarys),
        cmocka_unit_test(a_changed_rate_rebuilds_and_a_plain_install_keeps_it),
        cmocka_unit_test(only_a_changed_setting_makes_the_build_stale),
        cmocka_unit_test(a_checkout_whose_path_has_a_space_builds),
        cmocka_unit_test(a_bad_rate_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, install, NULL);
}
