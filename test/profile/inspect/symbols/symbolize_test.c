/* What a program sees of its frames, whatever has become of its files and of the tools. */
#include "test/support/support.h"

#include <string.h>

#define PROGRAM BUILT("test/profile/inspect/symbols/programs/show_frames")
#define CONTAINERS BUILT("test/profile/inspect/symbols/plugins/containers.so")
#define VARIANT(name) BUILT("test/profile/inspect/symbols/variants/" name)
#define TABLE_SOURCE "test/profile/inspect/symbols/plugins/table.c"
#define NO_TOOL "PROFALLOC_SYMBOLIZER=none"
#define ADDR2LINE "PROFALLOC_SYMBOLIZER=addr2line"

#define TABLE_LINES                              \
    "heading grow " TABLE_SOURCE ":16 inlined\n" \
    "load_table " TABLE_SOURCE ":27\n"           \
    "plugin_allocate " TABLE_SOURCE ":33\nmain "
#define TABLE_NAMES "heading load_table ?:0\nplugin_allocate ?:0\nmain ?:0\n"
#define TABLE_EXPORTS "heading ? ?:0\nplugin_allocate ?:0\nmain ?:0\n"
#define TABLE_UNKNOWN "heading ? ?:0\n? ?:0\nmain ?:0\n"

#define SHOW(setting, ...)                                   \
    RUN_OK(.program = PROGRAM, .arguments = { __VA_ARGS__ }, \
           .environment = { "PROFALLOC_SAMPLE_RATE=1", setting })

/* The emulator refuses the clone that starts a tool. */
static void need_tools(void)
{
    if (is_emulated())
        skip();
}

static const char *copy(const char *source, const char *name)
{
    const char *path = scratch_path(name);
    RUN_OK(.shell = "mkdir -p \"${2%/*}\" && cp \"$1\" \"$2\"", .arguments = { source, path });
    return path;
}

static const char *script(const char *body)
{
    const char *path = scratch_path("tool");
    RUN_OK(.shell = "printf '#!/bin/sh\\n%s\\n' \"$1\" >\"$2\" && chmod +x \"$2\"",
           .arguments = { body, path });
    return formatted("PROFALLOC_SYMBOLIZER=%s", path);
}

static void static_functions_and_public_aliases_are_named_without_a_tool(void **state)
{
    assert_contains(SHOW(NO_TOOL, VARIANT("table.so")).output, TABLE_NAMES);
}

static void the_default_tool_gives_lines_or_else_leaves_the_names(void **state)
{
    assert_contains(SHOW(NULL, VARIANT("table.so")).output,
                    is_emulated() ? TABLE_NAMES : TABLE_LINES);
}

static void addr2line_gives_lines_with_the_standard_streams_closed(void **state)
{
    need_tools();
    assert_contains(SHOW(ADDR2LINE, VARIANT("table.so"), "close-streams").output, TABLE_LINES);
}

static void a_stripped_function_does_not_take_its_neighbours_name(void **state)
{
    const char *plugin = copy(VARIANT("table.split"), "stripped/table.so");
    assert_contains(SHOW(NO_TOOL, plugin).output, TABLE_EXPORTS);
    assert_contains(SHOW(ADDR2LINE, plugin).output, "heading ? ?:0\nplugin_allocate ?:0\n");
}

static void a_debug_link_is_followed_only_to_the_same_build(void **state)
{
    const char *plugin = copy(VARIANT("table.split"), "linked/table.so");
    copy(VARIANT("other.debug"), "linked/table.debug");
    assert_contains(SHOW(NO_TOOL, plugin).output, TABLE_EXPORTS);
    copy(VARIANT("table.debug"), "linked/.debug/table.debug");
    assert_contains(SHOW(NO_TOOL, plugin).output, TABLE_NAMES);
    need_tools();
    assert_contains(SHOW(ADDR2LINE, plugin).output, TABLE_LINES);
}

static void without_a_build_id_a_debug_link_goes_by_its_checksum(void **state)
{
    const char *plugin = copy(VARIANT("table_no_id.split"), "summed/table.so");
    copy(VARIANT("other_no_id.debug"), "summed/table_no_id.debug");
    assert_contains(SHOW(NO_TOOL, plugin).output, TABLE_EXPORTS);
    copy(VARIANT("table_no_id.debug"), "summed/table_no_id.debug");
    assert_contains(SHOW(NO_TOOL, plugin).output, TABLE_NAMES);
}

static void an_unloaded_library_keeps_its_names(void **state)
{
    assert_contains(SHOW(NO_TOOL, VARIANT("table.so"), "unload").output, TABLE_NAMES);
    assert_contains(SHOW(NO_TOOL, VARIANT("table_no_id.so"), "unload").output, TABLE_NAMES);
}

/* The kernel keeps a loaded library's file, but shows it only to the privileged. */
static const char *names_of_a_replaced_library(void)
{
    static const char reads_one[] = "for f in /proc/$$/map_files/*; do head -c1 $f; exit; done";
    return RUN(.shell = reads_one).status == 0 ? TABLE_NAMES : TABLE_UNKNOWN;
}

static void a_replaced_library_lends_no_names(void **state)
{
    static const char *const builds[][2] = {
        { VARIANT("table.so"), VARIANT("other.so") },
        { VARIANT("table_no_id.so"), VARIANT("other_no_id.so") },
    };
    for (size_t i = 0; i < 2 * sizeof builds / sizeof *builds; i++) {
        const char *plugin = copy(builds[i / 2][0], "old.so");
        const char *other = copy(builds[i / 2][1], "new.so");
        assert_contains(
            SHOW(NO_TOOL, plugin, "rename", other, plugin, i % 2 ? "unload" : NULL).output,
            i % 2 ? TABLE_UNKNOWN : names_of_a_replaced_library());
    }
}

static void a_fifo_in_a_librarys_place_is_not_waited_for(void **state)
{
    const char *plugin = copy(VARIANT("table.so"), "piped.so"), *fifo = scratch_path("fifo");
    RUN_OK(.shell = "mkfifo \"$1\"", .arguments = { fifo });
    assert_contains(SHOW(NO_TOOL, plugin, "rename", fifo, plugin, "unload").output, TABLE_UNKNOWN);
}

static void a_deleted_program_keeps_its_lines(void **state)
{
    need_tools();
    const char *program = copy(PROGRAM, "deleted");
    struct outcome outcome =
        RUN_OK(.program = program, .arguments = { VARIANT("table.so"), "delete", program },
               .environment = { ADDR2LINE });
    assert_contains(outcome.output, "\nmain test/profile/inspect/symbols/programs/show_frames.c:");
}

static void a_deep_name_is_demangled_on_a_small_stack(void **state)
{
    const char *output = SHOW(NO_TOOL, CONTAINERS).output;
    assert_contains(output, "heading void* shop::order<shop::box<shop::box<");
}

static void the_heading_skips_the_standard_library_and_may_be_inlined(void **state)
{
    need_tools();
    const char *const settings[] = { NULL, ADDR2LINE };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        const char *output = SHOW(settings[i], CONTAINERS).output;
        assert_contains(output, "::resize(unsigned long) /usr/include/c++/");
        const char *heading = strstr(output, "\nheading ");
        assert_contains(heading, "stock");
        assert_contains(heading,
                        " test/profile/inspect/symbols/plugins/containers.cc:19 inlined\nvoid* ");
    }
}

static void addr2line_does_not_name_an_inlined_function_after_its_caller(void **state)
{
    need_tools();
    const char *plugin = BUILT("test/profile/inspect/symbols/plugins/unmangled_inline.so");
    assert_contains(SHOW(ADDR2LINE, plugin).output, "heading reserve");
}

static void demangling_needs_no_runtime_and_no_tool(void **state)
{
    const char *plugin = scratch_path("mangled.so");
    RUN_OK(.shell = "$CC -O2 -shared -fPIC -DLOADER=_ZN4shop4loadEm " TABLE_SOURCE " -o \"$1\"",
           .arguments = { plugin });
    assert_contains(SHOW(NO_TOOL, plugin).output, "heading shop::load(unsigned long) ?:0\n");
}

static void the_tool_is_not_profiled_and_stays_off_the_network(void **state)
{
    need_tools();
    const char *log = scratch_path("environment");
    RUN_OK(.program = PROGRAM, .arguments = { VARIANT("table.so") }, .preload = true,
           .environment = { script(formatted("env >'%s'", log)), "DEBUGINFOD_URLS=file:///none",
                            "KEPT=yes" });
    const char *environment = read_file(log, NULL);
    assert_contains(environment, "KEPT=yes");
    assert_lacks(environment, "LD_PRELOAD=");
    assert_lacks(environment, "PROFALLOC_");
    assert_lacks(environment, "DEBUGINFOD_");
}

static void a_broken_tool_costs_only_the_lines(void **state)
{
    static const char *const bodies[] = {
        "exit 1",
        "echo noise >&2; kill -SEGV $$",
        "cat",
        "read address; printf '%s\\nwrong\\nwrong.c:1\\n' $address",
        "while read address; do printf '%s\\nwrong\\nwrong.c\\n' $address; done",
        "while read address; do printf '0x1\\nwrong\\nwrong.c:1\\n'; done",
    };
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++) {
        struct outcome outcome = SHOW(script(bodies[i]), VARIANT("table.so"));
        assert_contains(outcome.output, TABLE_NAMES);
        assert_string_equal(outcome.errors, "");
    }
}

static void a_chosen_tool_that_is_missing_is_reported(void **state)
{
    struct outcome outcome = SHOW("PROFALLOC_SYMBOLIZER=addr3line", VARIANT("table.so"));
    assert_contains(outcome.output, TABLE_NAMES);
    assert_contains(outcome.errors, "PROFALLOC_SYMBOLIZER=addr3line is not a program");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(static_functions_and_public_aliases_are_named_without_a_tool),
        cmocka_unit_test(the_default_tool_gives_lines_or_else_leaves_the_names),
        cmocka_unit_test(addr2line_gives_lines_with_the_standard_streams_closed),
        cmocka_unit_test(a_stripped_function_does_not_take_its_neighbours_name),
        cmocka_unit_test(a_debug_link_is_followed_only_to_the_same_build),
        cmocka_unit_test(without_a_build_id_a_debug_link_goes_by_its_checksum),
        cmocka_unit_test(an_unloaded_library_keeps_its_names),
        cmocka_unit_test(a_replaced_library_lends_no_names),
        cmocka_unit_test(a_fifo_in_a_librarys_place_is_not_waited_for),
        cmocka_unit_test(a_deleted_program_keeps_its_lines),
        cmocka_unit_test(a_deep_name_is_demangled_on_a_small_stack),
        cmocka_unit_test(the_heading_skips_the_standard_library_and_may_be_inlined),
        cmocka_unit_test(addr2line_does_not_name_an_inlined_function_after_its_caller),
        cmocka_unit_test(demangling_needs_no_runtime_and_no_tool),
        cmocka_unit_test(the_tool_is_not_profiled_and_stays_off_the_network),
        cmocka_unit_test(a_broken_tool_costs_only_the_lines),
        cmocka_unit_test(a_chosen_tool_that_is_missing_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
