/* Names, lines and origins that `profalloc report` and pprof add to a profile afterwards. */
#include "test/profile/runtime/triggers/folder.h"

#define STORE BUILT("test/profile/command/names/programs/store")
#define EXACT "PROFALLOC_SAMPLE_RATE=1"
#define NO_TOOL "PROFALLOC_SYMBOLIZER=none"

#define SHELL(line, ...) output_of(RUN_OK(.shell = (line), .directory = ".", __VA_ARGS__))
#define REPORT(setting, ...)                                                         \
    RUN(.program = BUILT("profalloc"), .directory = ".", .environment = { setting }, \
        .arguments = { "report", "heap.json", "-o", "new.json,new.pb.gz", __VA_ARGS__ })

#define NAMED "add_block:19 add_block:19\nxmalloc:13 load_orders:37\n"

static const char *output_of(struct outcome outcome)
{
    return outcome.output;
}

/* Leaves the program as ./store, and its heap.json and heap.pb.gz. */
static void run_store(const char *program, const char *setting, const char *other_setting)
{
    /* The emulator refuses the clone that starts a tool. */
    skip_if_emulated();
    SHELL("cp \"$1\" store && ./store heap.json heap.pb.gz", .arguments = { program },
          .environment = { EXACT, setting, other_setting });
}

/* A line for each of the three largest sites: its heading and its origin. */
static const char *leaders(const char *path)
{
    return SHELL("jq -r '. as $all | .sites[:3][].stack | [$all.frames[.heading, .origin] | "
                 "\"\\(.function):\\(.line)\"] | join(\" \")' $1",
                 .arguments = { path });
}

static void make_first_releases(void)
{
    shell("jq 'del(.sites[].stack.origin, (.modules[] | .code_start, .code_end, .code_offset))' "
          "heap.json >old.json && mv old.json heap.json");
}

static const char *pprof_top(const char *flags, const char *path)
{
    if (RUN(.shell = "command -v go").status != 0)
        skip();
    return SHELL("go tool pprof -top -unit=B -noinlines $1 $2 | awk '{ print $1, $6 }'",
                 .arguments = { flags, path }, .environment = { "PPROF_TMPDIR=." });
}

static void a_debug_folder_is_searched_by_build_id(void **state)
{
    run_store(STORE ".stripped", NULL, NULL);
    assert_contains(leaders("heap.json"), "null:0 null:0\nnull:0 null:0\n");
    SHELL("mkdir -p debug/a/b && cp $1_fixed debug/store && cp $1.stripped debug/z && "
          "mkfifo debug/pipe && ln -s .. debug/a/loop && ln -s self debug/self && rm store",
          .arguments = { STORE });
    struct outcome outcome = REPORT(NULL, "--debug-dir", "debug");
    assert_contains(outcome.errors, "/store, whose build id is ");
    assert_string_equal(read_file("new.json", NULL), read_file("heap.json", NULL));

    SHELL("cp $1.debug 'debug/a/b/any name'", .arguments = { STORE });
    assert_lacks(REPORT(NULL, "--debug-dir", "debug").errors, "build id");
    assert_contains(leaders("new.json"), NAMED "shop::load(unsigned long):44");
    make_first_releases();
    assert_lacks(REPORT(NULL, "--debug-dir=debug/a").errors, "build id");
    assert_contains(leaders("new.json"), NAMED);
}

static void lines_added_later_are_those_that_the_process_would_give(void **state)
{
    static const char stacks[] = "jq -c '. as $all | .sites[:3][].stack | [$all.frames[.frames[], "
                                 ".heading, .origin] | [.function, .file, .line, .is_inlined]]' $1";
    run_store(STORE, "PROFALLOC_WRAPPERS=pool_get", NULL);
    const char *expected = SHELL(stacks, .arguments = { "heap.json" });
    assert_contains(leaders("heap.json"), "add_block:19 add_order:31\n");
    run_store(STORE, "PROFALLOC_WRAPPERS=pool_get", NO_TOOL);
    assert_contains(leaders("heap.json"), "add_block:0 load_orders:0\n");
    assert_int_equal(REPORT(NULL, NULL).status, 0);
    assert_string_equal(SHELL(stacks, .arguments = { "new.json" }), expected);
}

/* Yama may let only root read a parent. */
static void a_running_process_is_named_from_its_deleted_file_or_a_debug_folder(void **state)
{
    static const char line[] =
        "cp $1 store && ./store \"!rm store && env -u PROFALLOC_WRAPPERS $BUILD/profalloc report "
        "\\$PPID -o new.json $2\"";
    skip_if_emulated();
    if (geteuid() != 0)
        skip();
    SHELL(line, .arguments = { STORE }, .environment = { EXACT, "PROFALLOC_WRAPPERS=pool_get" });
    assert_contains(leaders("new.json"), "add_block:19 add_order:31\n");
    SHELL(line, .arguments = { STORE ".stripped", "--debug-dir=" STORE ".debug" },
          .environment = { EXACT });
    assert_contains(leaders("new.json"), NAMED "shop::load(unsigned long):44");
}

static void another_build_at_the_path_lends_nothing(void **state)
{
    run_store(STORE, NO_TOOL, NULL);
    SHELL("cp $1_fixed store", .arguments = { STORE });
    assert_int_equal(REPORT(NULL, NULL).status, 0);
    assert_contains(leaders("new.json"), "add_block:0 add_block:0\n");
}

static void the_command_demangles_without_any_tool(void **state)
{
    run_store(STORE, NO_TOOL, NULL);
    /* As the first release saved it, where it had no demangler. */
    SHELL("sed -i 's/shop::load(unsigned long)/_ZN4shop4loadEm/g' heap.json");
    assert_contains(leaders("heap.json"), "\n_ZN4shop4loadEm:0");
    assert_int_equal(REPORT("PATH=/nowhere", NULL).status, 0);
    assert_contains(leaders("new.json"), "\nshop::load(unsigned long):0");
}

static void a_baseline_matches_however_its_writer_spelt_a_name(void **state)
{
    run_store(STORE, NO_TOOL, NULL);
    SHELL("sed 's/shop::load(unsigned long)/shop::load(size_t)/g' heap.json | "
          "jq '.process_id += 1 | .modules[].build_id = \"00\"' >old.json && grep size_t old.json");
    assert_int_equal(REPORT(NO_TOOL, "--since", "old.json").status, 0);
    assert_string_equal(SHELL("jq '.sites | length' new.json"),
                        SHELL("jq '.sites | length' heap.json"));
}

static void wrappers_move_the_origin_and_pprofs_leaf(void **state)
{
    run_store(STORE, NULL, NULL);
    assert_contains(leaders("heap.json"), NAMED);
    make_first_releases();
    assert_contains(REPORT(NULL, "--wrapper", "pool_put").errors, "pool_put changes nothing");
    assert_contains(leaders("new.json"), NAMED);
    assert_int_equal(REPORT(NULL, "--wrapper", " , ").status, 2);
    assert_int_equal(REPORT(NULL, "--debug-dir", "missing").status, 2);
    assert_lacks(REPORT(NULL, "--wrapper", " Pool_Get() ").errors, "changes nothing");
    assert_contains(leaders("new.json"), "add_block:19 add_order:31\n");
    assert_contains(pprof_top("", "heap.pb.gz"), "3000000B add_block\n2000000B load_orders\n");
    assert_contains(pprof_top("", "new.pb.gz"), "5000000B load_orders\n");
}

static void pprof_names_a_stripped_programs_frames(void **state)
{
    static const char expected[] = "3000000B add_block\n2000000B load_orders\n";
    const char *const programs[] = { STORE, STORE "_fixed" };
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        run_store(formatted("%s.stripped", programs[i]), NULL, NULL);
        const char *forced = formatted("-symbolize=force %s", programs[i]);
        assert_contains(pprof_top(forced, "heap.pb.gz"), expected);
        assert_contains(pprof_top(programs[i], "heap.pb.gz"), expected);
        make_first_releases();
        assert_int_equal(REPORT(NULL, NULL).status, 0);
        assert_contains(pprof_top(forced, "new.pb.gz"), expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(a_debug_folder_is_searched_by_build_id),
        IN_EMPTY_FOLDER(lines_added_later_are_those_that_the_process_would_give),
        IN_EMPTY_FOLDER(a_running_process_is_named_from_its_deleted_file_or_a_debug_folder),
        IN_EMPTY_FOLDER(another_build_at_the_path_lends_nothing),
        IN_EMPTY_FOLDER(the_command_demangles_without_any_tool),
        IN_EMPTY_FOLDER(a_baseline_matches_however_its_writer_spelt_a_name),
        IN_EMPTY_FOLDER(wrappers_move_the_origin_and_pprofs_leaf),
        IN_EMPTY_FOLDER(pprof_names_a_stripped_programs_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
