/* Names from a perf map that this process writes, read as its own and as another process's. */
#include "test/support/support.h"

#include "profile/inspect/symbols/lookup.h"
#include "profile/inspect/target/target.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { ADDRESS = 0xab10, STRANGER = 12345 };

static const char *map_path;

static int remove_map(void **state)
{
    map_path = formatted("/tmp/perf-%d.map", getpid());
    unlink(map_path);
    return 0;
}

static void append(const char *path, const char *text)
{
    FILE *file = fopen(path, "a");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static const char *name_as(enum target_kind kind)
{
    struct target target;
    pfa_open_self(&target);
    target.kind = kind;
    target.root.process_id = getpid();
    target.root.start_date = (uint64_t)(time(NULL) - 600) * NANOSECONDS_PER_SECOND;
    struct lookup lookup = pfa_start_lookup(&target.arena, &target.arena, SYMBOL_NAMES);
    struct place place = { .offset = ADDRESS }, other = { .offset = 2 * ADDRESS };
    pfa_name_generated_places(&target, (struct places){ (struct place *[]){ &other, &place }, 2 },
                              &lookup.names);
    pfa_demangle_symbols(&lookup.names);
    struct profalloc_frame frame = { 0 };
    pfa_describe_frame(&lookup, &frame, &place.outer);
    const char *name = formatted("%s|%s|%u", frame.function ? frame.function : "",
                                 frame.file ? frame.file : "", frame.line);
    pfa_arena_free(&target.arena);
    return name;
}

#define UNNAMED "||0"

static void assert_named(const char *expected)
{
    assert_string_equal(name_as(TARGET_SELF), expected);
    assert_string_equal(name_as(TARGET_PROCESS), expected);
    remove_map(NULL);
}

static void each_runtimes_names_are_taken_apart(void **state)
{
    static const char *const cases[][2] = {
        { "ab10 1 py::Cart.add:/srv/a:b.py\n", "Cart.add|/srv/a:b.py|0" },
        { "ab00 20 JS:*get size /srv/my shop/a.js:12:5\n", "get size|/srv/my shop/a.js|12" },
        { "ab00 20 LazyCompile:~ file:///srv/a.mjs:7\n", "(anonymous)|/srv/a.mjs|7" },
        { "ab00 20 JS:^alloc node:buffer:389:30\n", "alloc|node:buffer|389" },
        { "0x0000AB00 0x0020 int[] a.Cart.add(int, long)\n", "a.Cart.add(int, long)||0" },
        { "ab00  20\tStubRoutines (1)\r\n", "StubRoutines (1)||0" },
        { "ab00 20 JS:\n", "(anonymous)||0" },
        { "ab00 10 before\nab11 10 after\n", UNNAMED },
        { "ab00 20 half writt", UNNAMED },
        { "\nab00\nab00 20\nab00 20 \nab00 2x y\n1000000000000ab00 20 wraps\n", UNNAMED },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        append(map_path, cases[i][0]);
        assert_named(cases[i][1]);
    }
}

static void a_reused_address_is_not_given_to_one_function(void **state)
{
    append(map_path, "ab00 20 JS:~old /a.js:1:1\nab08 20 JS:*new /a.js:9:1\n");
    assert_named("new or old [reused address]||0");
    append(map_path, "ab00 20 JS:~same /a.js:1:1\nab08 20 JS:*same /a.js:1:1\n");
    assert_named("same|/a.js|1");
}

static void only_the_processes_own_file_is_read(void **state)
{
    const char *elsewhere = formatted("%s.elsewhere", map_path);
    append(elsewhere, "ab00 20 secret\n");
    assert_int_equal(symlink(elsewhere, map_path), 0);
    assert_named(UNNAMED);
    assert_int_equal(link(elsewhere, map_path), 0);
    assert_named(UNNAMED);
    assert_int_equal(rename(elsewhere, map_path), 0);
    assert_named("secret||0");

    assert_int_equal(mkfifo(map_path, 0600), 0);
    assert_named(UNNAMED);
    append(map_path, "ab00 20 stale\n");
    assert_int_equal(utimensat(AT_FDCWD, map_path, (struct timespec[2]){ 0 }, 0), 0);
    assert_named(UNNAMED);
    append(map_path, "ab00 20 planted\n");
    if (chown(map_path, STRANGER, STRANGER) == 0)
        assert_named(UNNAMED);
}

static void long_lines_and_holes_are_passed(void **state)
{
    append(map_path, formatted("1 1 %*s ab00 20 inside\n", 200000, ""));
    assert_int_equal(truncate(map_path, (off_t)MIB), 0);
    append(map_path, "\nab00 20 last\n");
    assert_named("last||0");
}

static void a_map_that_takes_too_much_work_names_nothing(void **state)
{
    const char *line = formatted("0 ffffff %04000d\n", 1);
    for (int i = 0; i < 9000; i++)
        append(map_path, line);
    assert_named(UNNAMED);
}

/* The map is in the container's /tmp, under the id that the process has there. */
static void a_map_is_found_in_a_container(void **state)
{
    if (is_emulated() || RUN(.shell = "unshare --pid --fork --mount true").status != 0)
        skip();
    struct outcome outcome =
        RUN_OK(.shell =
                   "cd $SCRATCH && mkfifo input output && exec 3<\"$1\" 4<$BUILD/libprofalloc.so\n"
                   "unshare --pid --fork --mount-proc sh -c 'mount -t tmpfs none /tmp &&\n"
                   "    LD_PRELOAD=/proc/self/fd/4 exec /proc/self/fd/3' <>input >output &\n"
                   "read -r _ <output\n"
                   "$BUILD/profalloc report $(cat /proc/$!/task/$!/children)\n"
                   "echo >input; wait",
               .arguments = { BUILT("test/profile/inspect/symbols/programs/small_jit") });
    assert_contains(outcome.output, "  fill_cart shop.py\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(each_runtimes_names_are_taken_apart, remove_map),
        cmocka_unit_test_teardown(a_reused_address_is_not_given_to_one_function, remove_map),
        cmocka_unit_test_teardown(only_the_processes_own_file_is_read, remove_map),
        cmocka_unit_test_teardown(long_lines_and_holes_are_passed, remove_map),
        cmocka_unit_test_teardown(a_map_that_takes_too_much_work_names_nothing, remove_map),
        cmocka_unit_test(a_map_is_found_in_a_container),
    };
    return cmocka_run_group_tests(tests, remove_map, NULL);
}
