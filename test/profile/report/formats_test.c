/* A known heap, as go tool pprof, jq and a reader of folded stacks find it. */
#include "test/support/support.h"

#define PROGRAM BUILT("test/profile/report/programs/known_heap")

/* Runs the program twice, the second time with cut stacks, and removes it before anything reads its
 * files. */
static int dump_twice(void **state)
{
    RUN_OK(.shell = "cd \"$SCRATCH\" && mkdir second && cp \"$1\" program && $RUNNER ./program && "
                    "(cd second && PROFALLOC_STACK_DEPTH=1 $RUNNER ../program) && rm program",
           .arguments = { PROGRAM }, .environment = { "PROFALLOC_SAMPLE_RATE=1" });
    return 0;
}

/* With single spaces between the columns, and without the percentages. */
static const char *pprof(const char *arguments)
{
    if (RUN(.shell = "command -v go").status != 0)
        skip();
    struct outcome outcome =
        RUN_OK(.shell = formatted("go tool pprof -nodefraction=0 %s >pprof.txt && "
                                  "sed -E 's/-?[0-9.e-]+%%//g; s/[ \t]+/ /g' pprof.txt",
                                  arguments),
               .directory = scratch_directory(), .environment = { "PPROF_TMPDIR=." });
    assert_lacks(outcome.errors, "symboliz");
    return outcome.output;
}

static const char *jq(const char *filter)
{
    return RUN_OK(.shell = "jq -cj \"$1\" \"$SCRATCH/after.json\"", .arguments = { filter }).output;
}

static void pprof_shows_live_bytes_by_default_without_the_binary(void **state)
{
    const char *top = pprof("-top -unit=B -noinlines after.pb.gz");
    assert_contains(top, "File: program\n");
    assert_contains(top, "Build ID: ");
    assert_contains(top, "Type: inuse_space\n");
    assert_contains(top, " 900000B 900000B load_table\n");
    assert_contains(top, " 48007B 48007B parse\n");
    assert_lacks(top, "spike");
}

static void pprof_has_each_sample_type(void **state)
{
    assert_contains(pprof("-top -sample_index=inuse_objects after.pb.gz"), " 1001 1001 parse\n");
    assert_contains(pprof("-top -sample_index=alloc_objects after.pb.gz"), " 1 1 spike\n");
    assert_contains(pprof("-top -unit=B -sample_index=alloc_space after.pb.gz"),
                    " 5000000B 5000000B spike\n");
    const char *peak = pprof("-top -unit=B -noinlines -sample_index=peak_space after.pb.gz");
    assert_contains(peak, " 5000000B 5000000B spike\n");
    assert_contains(peak, " 600000B 600000B load_table\n");
}

static void pprof_lists_the_source_from_any_folder(void **state)
{
    if (is_emulated())
        skip();
    assert_contains(pprof("-top -unit=B after.pb.gz"), " 900000B 900000B add_row (inline)\n");
    assert_contains(pprof("-unit=B -list=add_row after.pb.gz"),
                    " 900000B 900000B 15: kept = malloc(ROW_SIZE);\n");
}

static void pprof_subtracts_a_base(void **state)
{
    const char *top = pprof("-top -unit=B -noinlines -diff_base=before.pb.gz after.pb.gz");
    assert_contains(top, " 300000B 300000B load_table\n");
    assert_lacks(top, "parse");
}

static void pprof_merges_processes(void **state)
{
    assert_contains(pprof("-top -unit=B -noinlines after.pb.gz second/before.pb.gz"),
                    " 1500000B 1500000B load_table\n");
}

static void pprof_focuses_on_each_label(void **state)
{
    assert_contains(pprof("-top -unit=B -tagfocus=type=parser after.pb.gz"), "for 48000B, of");
    assert_contains(pprof("-top -unit=B -tagfocus=thread=^work after.pb.gz"), "for 48007B, of");
    assert_contains(pprof("-top -unit=B -tagfocus=bytes=90kb:110kb after.pb.gz"),
                    "for 900000B, of");
    assert_contains(pprof("-tags after.pb.gz"), "work\"er\\xff\n");
}

static void pprof_shows_where_stacks_were_cut(void **state)
{
    assert_contains(pprof("-top -unit=B -focus=load_table second/before.pb.gz"),
                    " 0 600000B [truncated]\n");
}

static void json_answers_memory_budgets(void **state)
{
    assert_string_equal(jq("[.version, .sample_rate, .is_exact]"), "[1,1,true]");
    assert_string_equal(jq("[.sites[] | select(.function == \"parse\") | .live.bytes]"),
                        "[48000,7]");
    assert_string_equal(jq(".types[] | select(.name == \"parser\") | .live"),
                        "{\"bytes\":48000,\"count\":1000,\"bytes_margin\":0,\"count_margin\":0,"
                        "\"samples\":1000}");
    assert_string_equal(jq(".total.change.bytes"), "300000");
    assert_string_equal(jq("[.total.live.bytes] == ([.sites, .types, .threads, .buckets, "
                           "[.sites[].parts[]] | map(.live.bytes) | add] | unique)"),
                        "true");
}

static void json_indexes_lead_to_the_right_records(void **state)
{
    assert_string_equal(jq(".sites[.peaks[0].site].function"), "spike");
    assert_string_equal(jq("[.frames[.sites[.peaks[0].site].stack.frames[:2][]].function]"),
                        "[\"spike\",\"main\"]");
    assert_contains(jq(".modules[.frames[.sites[0].stack.heading].module].path"), "/program");
    assert_string_equal(jq("[.threads[0].parent, .threads[1].parent, "
                           ".frames[.threads[1].created_at.heading].function]"),
                        "[null,0,\"main\"]");
}

static void json_names_stay_text(void **state)
{
    assert_string_equal(jq("(.sites[].parts[] | select(.live.bytes == 7)) as $part | "
                           ".threads[$part.thread].name, .types[$part.type].name"),
                        "work\"er\\xffa\n\\\\xc3");
}

static void folded_stacks_run_from_the_root_and_add_up(void **state)
{
    const char *folded = read_file(scratch_path("after.folded"), NULL);
    assert_contains(folded, is_emulated() ? ";main;load_table 600000\n"
                                          : ";main;load_table;add_row 600000\n");
    assert_lacks(folded, "spike");
    assert_string_equal(
        RUN_OK(.shell = "awk '{ sum += $NF } END { printf \"%d\", sum }' \"$SCRATCH/after.folded\"")
            .output,
        jq(".total.live.bytes"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pprof_shows_live_bytes_by_default_without_the_binary),
        cmocka_unit_test(pprof_has_each_sample_type),
        cmocka_unit_test(pprof_lists_the_source_from_any_folder),
        cmocka_unit_test(pprof_subtracts_a_base),
        cmocka_unit_test(pprof_merges_processes),
        cmocka_unit_test(pprof_focuses_on_each_label),
        cmocka_unit_test(pprof_shows_where_stacks_were_cut),
        cmocka_unit_test(json_answers_memory_budgets),
        cmocka_unit_test(json_indexes_lead_to_the_right_records),
        cmocka_unit_test(json_names_stay_text),
        cmocka_unit_test(folded_stacks_run_from_the_root_and_add_up),
    };
    return cmocka_run_group_tests(tests, dump_twice, NULL);
}
