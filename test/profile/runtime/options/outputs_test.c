/* Output patterns give each process and each report the right path. */
#include "profile/runtime/options/outputs.h"
#include "test/support/support.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST = 100, DESCENDANT = 200, NUMBER = 7 };

static const char *anchored(const char *list, int process_id)
{
    char result[PATH_MAX];
    assert_true(pfa_patterns_anchor(list, process_id, "/home/me", result, sizeof result));
    return formatted("%s", result);
}

static const char *path_in(int process_id, const char *list)
{
    struct pattern patterns[MOST_OUTPUTS];
    char path[PATH_MAX];
    assert_int_equal(pfa_patterns_split(anchored(list, FIRST), patterns), 1);
    assert_true(pfa_pattern_expand(patterns, process_id, NUMBER, path, sizeof path));
    return formatted("%s", path);
}

static void endings_pick_the_format_in_any_letter_case(void **state)
{
    assert_int_equal(pfa_format_of_path("a.txt"), FORMAT_TEXT);
    assert_int_equal(pfa_format_of_path("a.json.HTML"), FORMAT_HTML);
    assert_int_equal(pfa_format_of_path("a.Pb.Gz"), FORMAT_PPROF);
    assert_int_equal(pfa_format_of_path("/dev/fd/63"), FORMAT_TEXT);
    assert_int_equal(pfa_format_named("folded"), FORMAT_FOLDED);
    assert_int_equal(pfa_format_named(".JSON"), FORMAT_JSON);
    const char *const unknown[] = { "", "a.gz", "txt", "a.txt/", "/dev/shm/heap", "stderr" };
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_int_equal(pfa_format_of_path(unknown[i]), FORMAT_UNKNOWN);
}

static void descendants_add_their_id_before_the_ending(void **state)
{
    assert_string_equal(path_in(FIRST, "/a/heap.pb.gz"), "/a/heap.pb.gz");
    assert_string_equal(path_in(DESCENDANT, "/a/heap.pb.gz"), "/a/heap.200.pb.gz");
    assert_string_equal(path_in(DESCENDANT, "/a/%n.txt"), "/a/7.200.txt");
    assert_string_equal(path_in(DESCENDANT, "/a/100%%p.txt"), "/a/100%p.200.txt");
}

static void paths_that_name_the_process_or_a_device_get_no_further_id(void **state)
{
    assert_string_equal(path_in(DESCENDANT, "/a/%p/%p-%n.txt"), "/a/200/200-7.txt");
    assert_string_equal(path_in(DESCENDANT, "/dev/stdout"), "/dev/stdout");
    assert_string_equal(path_in(DESCENDANT, "stderr"), "stderr");
}

static void a_folder_s_name_stays_text(void **state)
{
    const char *folder = scratch_path("50%p a.txt,b");
    assert_int_equal(mkdir(folder, S_IRWXU), 0);
    assert_int_equal(chdir(folder), 0);
    assert_string_equal(path_in(FIRST, "heap.txt"), formatted("%s/heap.txt", folder));
    assert_string_equal(path_in(FIRST, "~/heap.txt"), "/home/me/heap.txt");
}

static void a_descendant_that_anchors_again_changes_nothing(void **state)
{
    const char *once = anchored("a.html, b.%n.pb.gz,stderr", FIRST);
    assert_int_equal(chdir("/"), 0);
    assert_string_equal(anchored(once, DESCENDANT), once);
}

static void commas_split_only_after_an_ending(void **state)
{
    struct pattern patterns[MOST_OUTPUTS];
    assert_int_equal(pfa_patterns_split("a,b.html , STDERR,c.json", patterns), 3);
    assert_int_equal(patterns[0].length, strlen("a,b.html"));
    assert_true(patterns[1].is_stderr);
    assert_int_equal(patterns[2].format, FORMAT_JSON);
}

static void bad_lists_are_refused(void **state)
{
    const char *const lists[] = {
        "",        "a",
        "a.txt,",  "a.txt,b",
        "%d.txt",  "%.txt",
        "%{.txt",  "%{1.txt",
        "/dev/%p", "1.txt,2.txt,3.txt,4.txt,5.txt,6.txt,7.txt,8.txt,9.txt",
    };
    struct pattern patterns[MOST_OUTPUTS];
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        assert_int_equal(pfa_patterns_split(lists[i], patterns), 0);
}

static void a_path_that_does_not_fit_is_never_cut(void **state)
{
    char result[sizeof "/%p.txt"];
    assert_true(pfa_patterns_anchor("/%p.txt", FIRST, NULL, result, sizeof result));
    assert_false(pfa_patterns_anchor("/a%p.txt", FIRST, NULL, result, sizeof result));
    assert_int_equal(errno, ENAMETOOLONG);
    struct pattern patterns[MOST_OUTPUTS];
    pfa_patterns_split("/%p.txt", patterns);
    assert_false(pfa_pattern_expand(patterns, FIRST, NUMBER, result, sizeof result));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(endings_pick_the_format_in_any_letter_case),
        cmocka_unit_test(descendants_add_their_id_before_the_ending),
        cmocka_unit_test(paths_that_name_the_process_or_a_device_get_no_further_id),
        cmocka_unit_test(a_folder_s_name_stays_text),
        cmocka_unit_test(a_descendant_that_anchors_again_changes_nothing),
        cmocka_unit_test(commas_split_only_after_an_ending),
        cmocka_unit_test(bad_lists_are_refused),
        cmocka_unit_test(a_path_that_does_not_fit_is_never_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
