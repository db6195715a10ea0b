/* Under `all`, each kind of heap error is reported once, and its program goes on unharmed. */
#include "test/support/support.h"

#include <signal.h>
#include <string.h>

#define PROGRAM(name) formatted("%s/%s", BUILT("test/profile/runtime/guard/kinds/programs"), name)

static struct outcome run_under(const char *name, const char *setting)
{
    return RUN(.program = PROGRAM(name),
               .environment = { formatted("PROFALLOC_GUARD=%s", setting) }, .preload = true);
}

static void expect(const char *name, const char *setting, const char *kind, const char *place,
                   const char *output)
{
    struct outcome outcome = run_under(name, setting);
    assert_contains(outcome.errors, formatted("ERROR: profalloc: %s on address", kind));
    assert_contains(outcome.errors, place);
    assert_contains(outcome.errors, "allocated by thread");
    assert_lacks(strstr(outcome.errors, "SUMMARY"), "ERROR");
    assert_string_equal(outcome.output, output);
    assert_int_equal(outcome.status, 0);
}

static void a_freed_block_is_caught_and_keeps_its_bytes(void **state)
{
    const char *kind = "heap-use-after-free";
    expect("read_after_free", "all", kind, " 1 bytes inside of 48-byte", "n\n");
    expect("write_after_free", "all", kind, " 0 bytes inside of 48-byte", "Intact\n");
    expect("large_read_after_free", "all", kind, "inside of 100000-byte", "intact\n");
    expect("huge_write_after_free", "all", kind, " 5242880 bytes inside of", "intact\n");
    expect("late_read_after_free", "all", kind, "of 48-byte", "intact\n");
    expect("read_after_realloc", "all", kind, "of 48-byte", "intact\n");
    expect("element_after_growth", "all", kind, "inside of 4-byte", "7\n");
}

static void an_access_past_the_end_is_caught(void **state)
{
    const char *kind = "heap-buffer-overflow";
    expect("read_past_the_end", "all", kind, " 0 bytes after 48-byte", "intact\n");
    expect("write_past_the_end", "all", kind, " 0 bytes after 48-byte", "x\n");
    expect("copy_past_the_end", "all", kind, "after 100-byte", "intact\n");
    expect("large_write_past_the_end", "all", kind, " 0 bytes after 100000-byte", "intact\n");
    expect("aligned_write_past_the_end", "all", kind, " 0 bytes after 8192-byte", "0\n");
    expect("write_past_a_shrunk_end", "all", kind, " 8 bytes after 32-byte", "intact\n");
}

static void a_write_to_the_padding_is_found_at_the_free_or_at_exit(void **state)
{
    const char *kind = "heap-buffer-overflow";
    expect("terminator_in_the_padding", "all", kind, " 0 bytes after 6-byte", "intact\n");
    expect("write_to_an_empty_block", "all", kind, " 1 bytes after 0-byte", "intact\n");
    expect("write_past_a_kept_block", "all", kind, "found at exit", "intact\n");
    expect("write_past_the_end", "all,underflow", kind, "found at the free", "x\n");
}

static void an_access_before_the_start_is_caught(void **state)
{
    const char *kind = "heap-buffer-underflow";
    expect("write_before_the_start", "all", kind, " 1 bytes before 48-byte", "intact\n");
    expect("read_before_the_start", "all,underflow", kind, " 1 bytes before 48-byte", "intact\n");
}

static void a_bad_free_is_reported_and_ignored(void **state)
{
    expect("free_twice", "all", "double-free", "freed by thread", "intact\n");
    expect("realloc_after_free", "all", "double-free", "freed by thread", "intact\n");
    expect("free_of_the_middle", "all", "bad-free", " 16 bytes inside of 48-byte", "intact\n");
}

static void the_report_has_cxx_names_as_they_were_written(void **state)
{
    RUN_OK(.shell = "$CXX -O0 test/profile/runtime/guard/kinds/programs/element_after_growth.cc "
                    "-I. -o $SCRATCH/unoptimized");
    const char *errors = RUN_OK(.program = scratch_path("unoptimized"),
                                .environment = { "PROFALLOC_GUARD=all" }, .preload = true)
                             .errors;
    assert_contains(errors, " in std::vector<int, std::allocator<int> >::push_back(int&&) ");
    assert_lacks(errors, " in _Z");
}

static void abort_ends_the_program_at_the_fault(void **state)
{
    static const char *const names[] = { "read_after_free", "free_twice" };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        struct outcome outcome = run_under(names[i], "ALL, abort");
        assert_int_equal(outcome.status, 128 + SIGABRT);
        assert_contains(outcome.errors, "SUMMARY");
        assert_string_equal(outcome.output, "");
    }
}

static void a_bad_setting_is_named_and_guards_nothing(void **state)
{
    static const char *const settings[] = { "some", "all,limit=0", "on,limit=9", "all,limit=" };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        const char *errors = run_under("read_after_free", settings[i]).errors;
        assert_contains(errors, formatted("ignoring PROFALLOC_GUARD=%s: expected", settings[i]));
        assert_lacks(errors, "ERROR");
    }
    assert_string_equal(run_under("read_after_free", "off").errors, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_freed_block_is_caught_and_keeps_its_bytes),
        cmocka_unit_test(an_access_past_the_end_is_caught),
        cmocka_unit_test(a_write_to_the_padding_is_found_at_the_free_or_at_exit),
        cmocka_unit_test(an_access_before_the_start_is_caught),
        cmocka_unit_test(a_bad_free_is_reported_and_ignored),
        cmocka_unit_test(the_report_has_cxx_names_as_they_were_written),
        cmocka_unit_test(abort_ends_the_program_at_the_fault),
        cmocka_unit_test(a_bad_setting_is_named_and_guards_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
