/* profalloc report reads what the library wrote, however it was saved, and refuses the rest. */
#include "test/profile/command/query/profiles.h"

static void a_saved_profile_converts_to_what_the_process_wrote(void **state)
{
    RUN_SHOP(SHOP, "15", EXACT, "PROFALLOC_OUTPUT=a.json,a.txt,a.folded,a.html");
    assert_int_equal(
        PROFALLOC("report", "-o=b.JSON", "a.json", "-ob.txt", "--output", "b.folded, b.html")
            .status,
        0);
    assert_string_equal(read_file("b.JSON", NULL), read_file("a.json", NULL));
    assert_string_equal(read_file("b.folded", NULL), read_file("a.folded", NULL));
    /* A time that was saved in whole nanoseconds may round the other way. */
    const char *without_times = "sed -E 's/ *[0-9.]+ ([num]?s|min)//g; s/ +/ /g' \"$1\"";
    assert_string_equal(
        RUN_OK(.shell = without_times, .arguments = { "b.txt" }, .directory = ".").output,
        RUN_OK(.shell = without_times, .arguments = { "a.txt" }, .directory = ".").output);
    assert_contains(read_file("b.html", NULL), "\"load_table\"");

    RUN_SHOP(SHOP, "3000", "PROFALLOC_SAMPLE_RATE=4k", "PROFALLOC_SEED=1");
    assert_int_equal(PROFALLOC("report", "late.json", "-o", "c.json").status, 0);
    assert_string_equal(read_file("c.json", NULL), read_file("late.json", NULL));
}

static void a_profile_of_the_first_release_still_opens(void **state)
{
    const char *report = PROFALLOC("report", "heap.json", "-o", "-").output;
    assert_contains(report, "50000 byte(s)");
    assert_contains(report, "in load_table shop.c:");
    assert_int_equal(PROFALLOC("report", "heap.json", "-o", "heap.pb.gz").status, 0);
    shell("gunzip <heap.pb.gz | grep -qa /srv/demo/shop.c");
}

static void assert_edit_reads_the_same(void)
{
    assert_int_equal(PROFALLOC("report", "edited.json", "-o", "again.json").status, 0);
    assert_string_equal(read_file("again.json", NULL), read_file("clean.json", NULL));
}

static void a_profile_that_was_saved_again_reads_the_same(void **state)
{
    static const char *const edits[] = {
        "s/([{,])\"/\\1\\r\\n\\t \"/g; s/^/\xef\xbb\xbf/",
        "s/^\\{(\"version\":1),(.*)\\}$/{\\2,\\1}/",
        "s/:50000,/:5e4,/g; s/:1000,/:1000.0,/g; s/9223372036854775807/9223372036854776000/",
        "s/\xc3\xa9/\\\\u00E9/; s/\xf0\x9f\x9b\x92/\\\\ud83d\\\\uded2/; s,/,\\\\/,g",
        "s/\"stack\":/\"new\":[{\"a\":null},-1.5,\"x\"],&/g",
    };
    PROFALLOC("report", "heap.json", "-o", "clean.json");
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        edit(edits[i]);
        assert_edit_reads_the_same();
    }
    shell("iconv -f UTF-8 -t UTF-16 heap.json >edited.json");
    assert_edit_reads_the_same();
}

static void a_profile_that_is_cut_anywhere_is_called_cut_short(void **state)
{
    size_t size;
    const char *whole = read_file("heap.json", &size);
    for (size_t length = 1; length < size - 1; length += length < 400 ? 1 : 97) {
        struct arena arena = { 0 };
        struct problem problem;
        assert_null(
            read_profile(pfa_arena_copy_text(&arena, whole, length), length, &arena, &problem));
        assert_contains(problem.text, "cut short");
        pfa_arena_free(&arena);
    }
}

static void a_damaged_profile_gets_one_line_with_the_cause(void **state)
{
    static const char *const cases[][2] = {
        { "s/\"version\":1/\"version\":2/", "version 2, and this command reads version 1" },
        { "s/.*/{\"version\":3,\"name\":\"x\"}/", "JSON, but no profile" },
        { "d", "it is empty" },
        { "p", "line 2, column 1: more follows" },
        { "s/\"thread\":0/\"thread\":99/", "refers to thread 99" },
        { "s/\"thread\":0/\"thread\":null/", "expected a number" },
        { "s/\"samples\":1\\}/\"samples\":-1}/", "whole number" },
        { "s/\"bytes\":/&1e999,\"x\":/", "\"bytes\" must be from" },
        { "s/\"start_time\":/&-/", "before 1970" },
        { "s/\"command\"/\"order\"/", "lacks \"command\"" },
        { "s/\"sites\":/\"sites\":[],&/", "\"sites\" is there twice" },
        { "s/\"heading\":[0-9]+/\"heading\":null/", "\"heading\" is not one of" },
        { "s/\"start\":\"0x/&z/", "an address" },
        { "s/\"total\"/\"x\":[[[[[[[[[&/; s/\\[{9}/&&&&&&&&/", "nested more than 64" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        edit(cases[i][0]);
        assert_gave_up(PROFALLOC("report", "edited.json"), cases[i][1]);
    }
}

static void a_small_file_cannot_ask_for_a_huge_report(void **state)
{
    edit("s/\"frames\":\\[/&@/; s/@/0,0,0,0,0,0,0,0,0,0,/; s/(0,){10}/&&&&&&&&&&/;"
         "s/(\"frames\":\\[\\{\"function\":\")/\\1;;;;;;;;;;/; s/;{10}/&&&&&&&&&&/; "
         "s/;{100}/&&&&&&&&&&/");
    assert_gave_up(PROFALLOC("report", "edited.json"), "1,000 times its size");
}

static void other_files_and_mistakes_get_one_line(void **state)
{
    PROFALLOC("report", "heap.json", "-o", "a.html", "-o", "a.pb.gz", "-o", "a.txt");
    assert_gave_up(PROFALLOC("report", "a.html"), "an HTML page");
    assert_gave_up(PROFALLOC("report", "a.pb.gz"), "a pprof file");
    assert_gave_up(PROFALLOC("report", "a.txt"), "a text report");
    assert_gave_up(PROFALLOC("report", "/dev/zero"), "not JSON");
    assert_gave_up(PROFALLOC("report", "absent.json"), "No such file");
    assert_gave_up(PROFALLOC("report"), "nothing to read");
    assert_gave_up(PROFALLOC("report", "heap.json", "a.txt"), "given twice");
    assert_gave_up(PROFALLOC("report", "heap.json", "--fast"), "unknown option --fast");
    assert_gave_up(PROFALLOC("report", "heap.json", "-o", "a.svg"), ".pb.gz");
    assert_gave_up(PROFALLOC("report", "heap.json", "-o", "no/a.txt"), "No such file");
    assert_gave_up(PROFALLOC("report", "heap.json", "-o", "./heap.json"), "being read");
    assert_contains(PROFALLOC("help", "report").output, "--since OLD.json    show");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_PROFILE(a_saved_profile_converts_to_what_the_process_wrote),
        WITH_PROFILE(a_profile_of_the_first_release_still_opens),
        WITH_PROFILE(a_profile_that_was_saved_again_reads_the_same),
        WITH_PROFILE(a_profile_that_is_cut_anywhere_is_called_cut_short),
        WITH_PROFILE(a_damaged_profile_gets_one_line_with_the_cause),
        WITH_PROFILE(a_small_file_cannot_ask_for_a_huge_report),
        WITH_PROFILE(other_files_and_mistakes_get_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
