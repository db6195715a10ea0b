/* A scan finds what is leaked, nothing that is held, and who holds it. */
#include "test/profile/command/scan/scanning.h"

static void assert_all_places_are_seen(const struct profalloc_scan *found)
{
    assert_int_equal(found->unreachable.chunks, 7);
    assert_int_equal(found->unreachable.bytes, 7 * 48);
    assert_int_equal(found->directly_unreachable.chunks, 1);
    static const struct {
        const char *kind, *name;
        uint64_t chunks;
    } places[] = {
        { "stack", "thread T1", 101 },
        { "stack", "thread T2", 102 },
        { "stack", "thread T3", 103 },
        { "stack", "thread T4", 104 },
        { "thread_local", "per_thread", 105 },
        { "mapping", "the mapping at", 107 },
        { "stack", "thread T5", 108 },
        { "stack", "thread T6", 109 },
        { "global", "interior", 111 },
        { "global", "tagged", 112 },
        { "global", "packed", 113 },
        { "mapping", "the mapping at", 114 },
        { "mapping", "the mapping at", 115 },
        { "global", "sparse", 117 + 1 },
        { "global", "hook_context", 118 },
        { "global", "past_the_end", 1 },
        { "global", "empty", 1 },
    };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        assert_string_equal(HOLDER(found, places[i].name, places[i].chunks)->kind, places[i].kind);
    uint64_t retained = 0;
    for (size_t i = 0; i < found->holder_count; i++)
        retained += found->holders[i]->retained;
    assert_int_equal(retained + found->unreachable.bytes, found->live.bytes);
}

static void no_plain_pointer_is_missed_at_any_rate(void **state)
{
    static const char *const runs[][2] = { { "PROFALLOC_SAMPLE_RATE=0", PROGRAM("hiding_places") },
                                           { EXACT, PROGRAM("hiding_places") },
                                           { "", PROGRAM("hiding_places.static") } };
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        struct service subject = start_subject(runs[i][0], runs[i][1], "");
        const struct profalloc_snapshot *snapshot = scan(subject.id);
        stop_service(subject);
        assert_all_places_are_seen(snapshot->scan);
        assert_string_equal(HOLDER(snapshot->scan, "epoll", 119)->kind, "kernel");
        assert_int_equal((int)snapshot->total->unreachable.count, 7);
        assert_true(snapshot->scan->stopped_seconds > 0);
    }
}

/* No thread can start if its stack would take all of the address space. */
static void a_scan_needs_no_second_thread(void **state)
{
    skip_if_emulated();
    struct service subject = start_subject("", PROGRAM("hiding_places"), "");
    shell(formatted("ulimit -s 2097152 && ulimit -v 2097152 && "
                    "'%s' report %s --leaks -o scan.json 2>errors",
                    BUILT("profalloc"), subject.id));
    stop_service(subject);
    assert_all_places_are_seen(load("scan.json")->scan);
}

static void a_core_is_scanned_as_its_process_is(void **state)
{
    dump_core_of(PROGRAM("hiding_places"), "without-epoll");
    assert_all_places_are_seen(scan("core")->scan);
}

static void assert_share(const struct holder *holder, double bytes)
{
    double sum = 0, margin = 0;
    for (size_t i = 0; i < holder->share_count; i++) {
        sum += holder->shares[i]->amount.bytes;
        margin += holder->shares[i]->amount.bytes_margin;
    }
    assert_true(sum >= bytes - margin - 1 && sum <= (double)holder->retained + 1);
}

static void containers_are_told_apart_and_followed_down(void **state)
{
    static const char *const rates[] = { EXACT, "PROFALLOC_SAMPLE_RATE=32k PROFALLOC_SEED=1" };
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        struct service subject = start_subject(rates[i], PROGRAM("service"), "");
        const struct profalloc_scan *found = scan(subject.id)->scan;
        stop_service(subject);
        assert_int_equal(found->unreachable.chunks, 0);
        assert_int_equal(HOLDER(found, "small_queue", 1000)->retained, 256000);
        /* The stack points into it too. */
        assert_share(HOLDER(found, "large_queue", 9000), 9000 * 256);
        HOLDER(found, "table", 20000);
        assert_string_equal(HOLDER(found, "by_name and by_age", 500)->kind, "shared");

        const struct holder *root = HOLDER(found, "server", 42002), *server = root->holders[0];
        assert_int_equal(HOLDER(server, "", 10000)->chain[1]->offset, 0);
        assert_int_equal(HOLDER(server, "", 30000)->chain[1]->offset, 24);
        const struct holder *sessions = HOLDER(HOLDER(server, "", 2001), "Session", 2000);
        assert_string_equal(sessions->kind, "vtable");
        assert_int_equal(sessions->holders[0]->retained, 1000 * 4096);
        assert_int_equal(root->step_count, 4);
        assert_string_equal(root->chain[2]->name, "Session");
        assert_int_equal(root->chain[3]->offset, 8);
    }
}

static void a_class_is_named_in_every_part_of_the_heap(void **state)
{
    struct service subject = start_subject("PROFALLOC_SAMPLE_RATE=0", PROGRAM("kinds"), "");
    const struct profalloc_scan *found = scan(subject.id)->scan;
    stop_service(subject);
    for (unsigned kind = 0; kind < 5; kind++)
        HOLDER(HOLDER(found, "objects", 1000 + kind), formatted("Kind<%u>", kind), 1000 + kind);
}

static void a_vector_does_not_hold_its_neighbour(void **state)
{
    struct service subject = start_subject("", PROGRAM("service"), "");
    const struct profalloc_scan *found = scan(subject.id)->scan;
    stop_service(subject);
    HOLDER(found, "odd_rows", 101);
    HOLDER(found, "even_rows", 101);
}

static void two_small_numbers_are_no_packed_pointer(void **state)
{
    struct service subject = start_subject("", PROGRAM("round_address"), "");
    const struct profalloc_scan *found = scan(subject.id)->scan;
    stop_service(subject);
    assert_lacks(HOLDER(found, "packed", 1)->name, "counters");
}

static void the_librarys_own_variables_hold_no_part_of_a_wide_heap(void **state)
{
    struct service subject = start_subject("", PROGRAM("wide_heap"), "");
    const struct profalloc_scan *found = scan(subject.id)->scan;
    stop_service(subject);
    assert_true(found->live.bytes >= 10240 * MIB);
    for (size_t i = 0; i < found->holder_count; i++) {
        assert_lacks(found->holders[i]->name, "pfa_window");
        assert_lacks(found->holders[i]->name, "pfa_own");
    }
}

static void check_judges_the_exact_total(void **state)
{
    struct service subject = start_subject("PROFALLOC_SAMPLE_RATE=0", PROGRAM("hiding_places"), "");
    assert_int_equal(PROFALLOC("check", subject.id, "--max-unreachable", "336").status, 0);
    struct outcome over = PROFALLOC("check", subject.id, "--max-unreachable", "335");
    assert_int_equal(over.status, 1);
    assert_contains(over.output, "336 bytes (336 B) unreachable");
    assert_int_equal(PROFALLOC("report", subject.id, "-o", "plain.json").status, 0);
    stop_service(subject);
    assert_gave_up(PROFALLOC("check", "plain.json", "--max-unreachable", "1G"), "without a scan");
    assert_gave_up(PROFALLOC("report", "plain.json", "--leaks"), "without a scan");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(no_plain_pointer_is_missed_at_any_rate),
        IN_EMPTY_FOLDER(a_scan_needs_no_second_thread),
        IN_EMPTY_FOLDER(a_core_is_scanned_as_its_process_is),
        IN_EMPTY_FOLDER(containers_are_told_apart_and_followed_down),
        IN_EMPTY_FOLDER(a_class_is_named_in_every_part_of_the_heap),
        IN_EMPTY_FOLDER(a_vector_does_not_hold_its_neighbour),
        IN_EMPTY_FOLDER(two_small_numbers_are_no_packed_pointer),
        IN_EMPTY_FOLDER(the_librarys_own_variables_hold_no_part_of_a_wide_heap),
        IN_EMPTY_FOLDER(check_judges_the_exact_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
