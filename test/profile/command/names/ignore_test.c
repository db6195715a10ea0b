/* --ignore and --suppressions set aside what LeakSanitizer's rules would, and no more. */
#include "profile/inspect/snapshot/command_results.h"
#include "test/profile/command/query/profiles.h"

#define LEAKY (BUILT("test/profile/command/names/programs/leaky"))
#define CHECK(path, ...) PROFALLOC("check", path, "--max-unreachable=0", __VA_ARGS__)

enum { WITHIN, OVER, CANNOT_TELL };

static void save(const char *flag, const char *argument)
{
    skip_if_emulated();
    assert_int_equal(PROFALLOC("run", "--leaks", flag, "-o", "heap.json", LEAKY, argument).status,
                     0);
}

static void a_run_sets_a_leak_aside_with_what_it_holds(void **state)
{
    save("--ignore=vendor_cache", "and one more");
    const struct profalloc_scan *scan = load("heap.json")->scan;
    assert_int_equal(scan->ignored.bytes, 32 + 48);
    assert_int_equal(scan->unreachable.bytes, 64);
    assert_int_equal(CHECK("heap.json", NULL).status, OVER);
    struct outcome outcome = CHECK("heap.json", "--ignore", "leak:own_*");
    assert_int_equal(outcome.status, WITHIN);
    assert_contains(outcome.output, "Set aside: 144 B in 3 ");
}

static void a_saved_profile_is_judged_as_far_as_it_can_be(void **state)
{
    save("--rate=1", "and one more");
    assert_int_equal(CHECK("heap.json", "--ignore=vendor_cache").status, OVER);
    assert_int_equal(CHECK("heap.json", "--ignore=vendor_cache", "--ignore=own").status, WITHIN);
    /* The file does not say which of the two holds the child. */
    assert_int_equal(
        PROFALLOC("check", "heap.json", "--max-unreachable=64", "--ignore=vendor").status,
        CANNOT_TELL);
    PROFALLOC("report", "heap.json", "--ignore=own_mistake", "-o", "less.json");
    assert_int_equal(load("less.json")->total->unreachable.bytes, 24 + 40);
    assert_gave_up(PROFALLOC("check", "heap.json", "--max-live=1G", "--ignore=a"), "only leaks");
    save("--rate=1T", NULL);
    assert_gave_up(CHECK("heap.json", "--ignore=vendor_cache"), "--rate 1");
}

static void patterns_match_as_leak_sanitizer_s_do(void **state)
{
    static const char *const matching[] = { "dor_ca",          "^vendor",  "_cache$",
                                            "^v*r_*che$",      "vendor*$", "programs/leaky.c$",
                                            "programs/leaky$", "^main$" };
    /* The last is LeakSanitizer's quirk: the first e is not at the end. */
    static const char *const others[] = { "Vendor",       "^endor", "vendor$",
                                          "cache*vendor", "v.ndor", "^v*e$" };
    save("--rate=1", NULL);
    for (size_t i = 0; i < COUNT_OF(matching); i++)
        assert_int_equal(CHECK("heap.json", "--ignore", matching[i]).status, WITHIN);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(CHECK("heap.json", "--ignore", others[i]).status, OVER);
}

static void a_space_between_closing_brackets_does_not_count(void **state)
{
    save("--rate=1", NULL);
    shell("sed -i 's/vendor_cache/make<a<b<int>> >/g' heap.json");
    assert_int_equal(CHECK("heap.json", "--ignore=^make<a<b<int>>>$").status, WITHIN);
    assert_int_equal(CHECK("heap.json", "--ignore=^make<a<b<int> > >$").status, WITHIN);
    assert_int_equal(CHECK("heap.json", "--ignore=^make<a<b<int> >$").status, OVER);
}

static void a_rule_that_names_the_allocator_is_said_not_to_match(void **state)
{
    static const char *const entries[] = { "leak:calloc", "^operator new", "__interceptor_malloc" };
    static const char *const others[] = { "*", "xmalloc", "vendor_cache" };
    save("--rate=1", NULL);
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        struct outcome outcome = CHECK("heap.json", "--ignore", entries[i]);
        assert_int_equal(outcome.status, OVER);
        assert_contains(outcome.errors, "a stack starts at its caller");
        assert_lacks(CHECK("heap.json", "--ignore", others[i]).errors, "cannot match");
    }
}

static void files_are_read_as_people_save_them(void **state)
{
    static const char *const files[] = {
        "printf '# theirs\\n\\nleak:other\\n\\t leak:^vendor_cache$ \\n'",
        "printf '\\357\\273\\277leak:vendor_cache\\r\\n\\r\\n'",
        "printf '# old Mac\\rleak:vendor_cache'",
        "echo leak:vendor_cache | iconv -t UTF-16",
    };
    save("--rate=1", NULL);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        shell(formatted("%s >rules", files[i]));
        assert_int_equal(CHECK("heap.json", "--suppressions", "rules").status, WITHIN);
    }
    shell("echo '# leak:vendor_cache' >comment; printf '\\nrace:a\\n' >race; echo leak: >blank");
    assert_int_equal(CHECK("heap.json", "--suppressions=comment").status, OVER);
    assert_gave_up(CHECK("heap.json", "--suppressions=race"), "race:2: expected leak:PATTERN");
    assert_gave_up(CHECK("heap.json", "--suppressions=blank"), "blank:1: ");
    assert_gave_up(CHECK("heap.json", "--suppressions=absent"), "No such file");
    assert_gave_up(CHECK("heap.json", "--ignore="), "--ignore needs");
    assert_int_equal(PROFALLOC("run", "--suppressions=race", "true").status, 125);
}

static void leaks_that_unseen_memory_may_hold_give_no_verdict(void **state)
{
    save("--rate=1", NULL);
    edit("s/\"unseen\":null/\"unseen\":\"a shared file\"/");
    struct outcome outcome = CHECK("edited.json", NULL);
    assert_int_equal(outcome.status, CANNOT_TELL);
    assert_contains(outcome.output, "could not see a shared file");
    assert_int_equal(PROFALLOC("check", "edited.json", "--max-unreachable=80").status, WITHIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(a_run_sets_a_leak_aside_with_what_it_holds),
        IN_EMPTY_FOLDER(a_saved_profile_is_judged_as_far_as_it_can_be),
        IN_EMPTY_FOLDER(patterns_match_as_leak_sanitizer_s_do),
        IN_EMPTY_FOLDER(a_space_between_closing_brackets_does_not_count),
        IN_EMPTY_FOLDER(a_rule_that_names_the_allocator_is_said_not_to_match),
        IN_EMPTY_FOLDER(files_are_read_as_people_save_them),
        IN_EMPTY_FOLDER(leaks_that_unseen_memory_may_hold_give_no_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
