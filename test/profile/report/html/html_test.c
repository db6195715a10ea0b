/* What can be told of the page without a browser. `make test-html` tries it in one. */
#include "test/support/support.h"

#include <glob.h>
#include <string.h>

static const char *page_of(const char *example)
{
    return RUN_OK(.program = BUILT("test/profile/report/html/programs/example_page"),
                  .arguments = { example })
        .output;
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void every_source_file_is_embedded_once(void **state)
{
    const char *page = page_of("scanned");
    glob_t sources;
    assert_int_equal(glob("profile/report/html/{page/*,scripts/*.js,scripts/*/*.js}", GLOB_BRACE,
                          NULL, &sources),
                     0);
    for (size_t i = 0; i < sources.gl_pathc; i++) {
        struct outcome compacted = RUN_OK(.shell = "sed -f profile/report/html/compact.sed \"$1\"",
                                          .arguments = { sources.gl_pathv[i] });
        if (occurrences(page, compacted.output) != 1)
            fail_msg("%s is not in the page exactly once", sources.gl_pathv[i]);
    }
    globfree(&sources);
}

static void page_has_no_comments_and_no_scripts_that_it_cannot_use(void **state)
{
    const char *page = page_of("server");
    assert_lacks(page, "@param");
    assert_lacks(page, "\n//");
    assert_lacks(page, "function readScan(");
    assert_contains(page_of("scanned"), "function readScan(");
}

static void page_loads_nothing_from_elsewhere(void **state)
{
    const char *page = page_of("server");
    assert_contains(page, "default-src 'none'");
    assert_lacks(page, " src=");
    assert_lacks(page, "url(");
    assert_lacks(page, "@import");
}

static void names_add_no_markup(void **state)
{
    const char *page = page_of("hostile");
    assert_contains(page, "\\u003c/script\\u003e");
    assert_int_equal(occurrences(page, "<"), occurrences(page_of("scanned"), "<"));
    assert_lacks(page, "\xff");
}

static void zeros_are_left_out(void **state)
{
    const char *page = page_of("server");
    assert_contains(page, "{\"bytes\":512000,\"count\":500,\"samples\":500}");
    assert_lacks(page, "\"pinned\":{}");
}

static void amounts_keep_their_sign_and_margin(void **state)
{
    assert_contains(page_of("server"), "{\"bytes\":-614400,\"count\":-600}");
    assert_contains(page_of("sampled"), "\"bytes\":-614400,\"count\":-600,\"bytes_margin\":61440}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_source_file_is_embedded_once),
        cmocka_unit_test(page_has_no_comments_and_no_scripts_that_it_cannot_use),
        cmocka_unit_test(page_loads_nothing_from_elsewhere),
        cmocka_unit_test(names_add_no_markup),
        cmocka_unit_test(zeros_are_left_out),
        cmocka_unit_test(amounts_keep_their_sign_and_margin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
