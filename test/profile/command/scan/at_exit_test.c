/* profalloc run --leaks scans each process as it exits. */
#include "test/profile/command/scan/scanning.h"

#define LEAKS (PROGRAM("leaks"))
#define SITUATIONS (PROGRAM("situations"))
#define RUN_LEAKS(...) \
    (skip_if_emulated(), PROFALLOC("run", "--leaks", "--symbolizer=none", __VA_ARGS__))

static void cycles_are_direct_leaks_and_what_hangs_from_them_is_not(void **state)
{
    assert_int_equal(RUN_LEAKS("--rate=1", "-o", "heap.json", LEAKS, "rings", "3").status, 3);
    const struct profalloc_snapshot *snapshot = load("heap.json");
    assert_int_equal(snapshot->scan->unreachable.chunks, 800);
    assert_int_equal(snapshot->scan->directly_unreachable.bytes,
                     600 * 64); /* 48, and a spare one */
    assert_int_equal((int)snapshot->sites[0]->usage->unreachable.bytes, 200 * 1024);
    assert_int_equal((int)snapshot->sites[0]->usage->directly_unreachable.bytes, 0);
    assert_int_equal((int)snapshot->total->unreachable.bytes_margin, 0);
    assert_int_equal(
        PROFALLOC("check", "heap.json", "--in=leak_rings", "--max-unreachable=0").status, 1);
}

static void what_main_left_on_the_stack_hides_nothing(void **state)
{
    assert_int_equal(RUN_LEAKS("-o", "heap.json", LEAKS, "long_list").status, 0);
    assert_int_equal(load("heap.json")->scan->unreachable.chunks, 300000);
}

static void what_the_caller_of_exit_holds_is_no_leak(void **state)
{
    assert_contains(RUN_LEAKS(LEAKS, "exit").errors, "No leak");
}

static void sampled_sites_add_up_to_the_exact_total(void **state)
{
    RUN_LEAKS("--rate=4k", "--seed=1", "-o", "heap.json", LEAKS, "singles");
    const struct profalloc_snapshot *snapshot = load("heap.json");
    assert_int_equal(snapshot->scan->unreachable.bytes, 5000 * 112);
    assert_int_equal((int)(snapshot->total->unreachable.bytes + 0.5), 5000 * 100);
    double sum = 0;
    for (size_t i = 0; i < snapshot->site_count; i++)
        sum += snapshot->sites[i]->usage->unreachable.bytes;
    assert_in_range((uint64_t)sum, 499990, 500010);
}

static void the_child_that_leaks_is_shown(void **state)
{
    const char *errors = RUN_LEAKS("sh", "-c", "\"$0\" trees; exec \"$0\" nothing", LEAKS).errors;
    assert_contains(errors, "No leak");
    assert_contains(errors, "exactly 490560 usable bytes");
    assert_contains(errors, "scanned 2 process(es) at exit, of which 1 leaked");
}

static const struct profalloc_scan *scan_at_exit(const char *situation)
{
    assert_int_equal(RUN_LEAKS("-o", "heap.json", SITUATIONS, situation, "exit").status, 0);
    return load("heap.json")->scan;
}

static void a_child_has_only_its_own_leaks(void **state)
{
    RUN_LEAKS("-o", "heap.%p.json", SITUATIONS, "fork_and_lose", "exit");
    const struct profalloc_scan *found =
        load(formatted("heap.%s.json", read_file("child", NULL)))->scan;
    assert_int_equal(found->unreachable.chunks, 100);
    assert_null(found->unseen);
}

/* Root could scan it anyway, but for its capabilities. */
static void an_undumpable_program_is_scanned(void **state)
{
    skip_if_emulated();
    shell(formatted("%s '%s' run --leaks --symbolizer=none -o heap.json '%s' undumpable exit 2>&1",
                    geteuid() == 0 ? "setpriv --bounding-set=-sys_ptrace" : "", BUILT("profalloc"),
                    SITUATIONS));
    assert_non_null(load("heap.json")->scan);
    assert_int_equal(load("heap.json")->scan->unreachable.chunks, 100);
}

static void a_program_whose_leaks_are_all_ignored_passes(void **state)
{
    RUN_LEAKS("--ignore=foreign_library", "-o", "heap.json", SITUATIONS, "foreign_leaks", "exit");
    assert_int_equal(load("heap.json")->scan->ignored.chunks, 6);
    assert_int_equal(PROFALLOC("check", "heap.json", "--max-unreachable=0").status, 0);
}

static void reused_chunks_hide_no_leak(void **state)
{
    const struct profalloc_scan *found = scan_at_exit("reused_chunks");
    assert_int_equal(found->unreachable.chunks, 1000);
    assert_true(found->has_cleared_chunks);
}

static void an_empty_payload_is_no_leak(void **state)
{
    assert_int_equal(scan_at_exit("empty_payloads")->unreachable.chunks, 0);
}

static void nothing_is_left_in_the_temporary_folder(void **state)
{
    skip_if_emulated();
    assert_string_equal(
        RUN_OK(.shell = "export TMPDIR=$(mktemp -d); $BUILD/profalloc run --leaks \"$1\" lists && "
                        "rmdir $TMPDIR && echo empty",
               .arguments = { LEAKS })
            .output,
        "empty\n");
}

/* Whoever knows it can write to the log, and have the scanner fork. */
static void the_logs_name_is_not_in_the_list_of_sockets(void **state)
{
    const char *script =
        "log=${PROFALLOC_RUN_LOG#*:}; test -S \"$log.scan\" && ! grep -qF \"$log\" /proc/net/unix";
    assert_int_equal(RUN_LEAKS("--", "sh", "-c", script).status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(cycles_are_direct_leaks_and_what_hangs_from_them_is_not),
        IN_EMPTY_FOLDER(what_main_left_on_the_stack_hides_nothing),
        IN_EMPTY_FOLDER(what_the_caller_of_exit_holds_is_no_leak),
        IN_EMPTY_FOLDER(sampled_sites_add_up_to_the_exact_total),
        IN_EMPTY_FOLDER(the_child_that_leaks_is_shown),
        IN_EMPTY_FOLDER(a_child_has_only_its_own_leaks),
        IN_EMPTY_FOLDER(an_undumpable_program_is_scanned),
        IN_EMPTY_FOLDER(a_program_whose_leaks_are_all_ignored_passes),
        IN_EMPTY_FOLDER(reused_chunks_hide_no_leak),
        IN_EMPTY_FOLDER(an_empty_payload_is_no_leak),
        IN_EMPTY_FOLDER(nothing_is_left_in_the_temporary_folder),
        IN_EMPTY_FOLDER(the_logs_name_is_not_in_the_list_of_sockets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
