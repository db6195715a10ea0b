/* What the command makes of a service's faults: from the process, its core and its saved profile.
 */
#include "profile/inspect/snapshot/faults.h"
#include "profile/record/fault_record.h"
#include "test/profile/command/attach/service.h"

#define FAULTY_PATH BUILT("test/profile/command/faults/programs/faulty_service")
#define FAULTY (FAULTY_PATH)
#define GUARDED(mode)                                      \
    "exec env -u PROFALLOC_SYMBOLIZER LD_PRELOAD='" BUILT( \
        "libprofalloc.so") "' PROFALLOC_GUARD=" mode " '" FAULTY_PATH "' 2>errors"
#define RUN_GUARDED(...) (skip_if_emulated(), PROFALLOC("run", "--guard", __VA_ARGS__))

static const char *source;

/* "faulty_service.c:31", for the line that ends with the comment. */
static const char *line_of(const char *comment)
{
    int line = 1;
    for (const char *end = strstr(source, formatted("/* %s */", comment)); end > source; end--)
        line += *end == '\n';
    return formatted("faulty_service.c:%d\n", line);
}

static void assert_in_order(const char *text, const char *const *parts)
{
    for (; *parts; parts++) {
        assert_contains(text, *parts);
        text = strstr(text, *parts) + strlen(*parts);
    }
}

#define ASSERT_IN_ORDER(text, ...) assert_in_order(text, (const char *const[]){ __VA_ARGS__, NULL })

static void assert_tells_of_both_faults(const char *report)
{
    ASSERT_IN_ORDER(report, "profalloc: heap of ", "The guards found 2 distinct fault(s)",
                    "ERROR: profalloc: heap-use-after-free on address 0x", "READ at 0x",
                    " by thread T0 (", "#0 ", line_of("access"),
                    "is located 8 bytes inside of 48-byte region [0x", "freed by thread T1 ", "#0 ",
                    line_of("free"), "previously allocated by thread T0 ", "#0 ",
                    line_of("allocation"), "Thread T1 (", "created by T0 here:", " in serve",
                    "SUMMARY: profalloc: heap-use-after-free in count_hit", line_of("access"),
                    "ERROR: profalloc: heap-buffer-overflow", "It was found at the free",
                    "is located 0 bytes after 21-byte region", "\nallocated by thread T0",
                    "SUMMARY: profalloc: heap-buffer-overflow of a block from copy_name");
}

static void assert_names_the_pointers(const char *report)
{
    ASSERT_IN_ORDER(report, "to the freed block remain, in:\n    the global last_session\n",
                    "offset 8 of the 16-byte chunk at 0x", "reached from routes\n",
                    "No leak was found");
    assert_lacks(report, "could not see");
    if (getenv("FIELDS"))
        assert_contains(report, "route::session, at offset 8");
}

static void a_process_shows_its_faults_first_and_a_saved_profile_keeps_them(void **state)
{
    struct service service = start_service(GUARDED("all"));
    const char *report = PROFALLOC("report", service.id).output;
    struct outcome scanned =
        PROFALLOC("report", service.id, "--leaks", "-o", "heap.json", "-o", "heap.txt");
    stop_service(service);
    assert_tells_of_both_faults(report);
    ASSERT_IN_ORDER(report, "was not reached.\n", "SUMMARY", "is in use",
                    "What points to the block?");
    assert_lacks(report, "freed block remain");
    assert_int_equal(scanned.status, 0);
    assert_tells_of_both_faults(read_file("heap.txt", NULL));
    assert_names_the_pointers(read_file("heap.txt", NULL));

    assert_int_equal(PROFALLOC("report", "heap.json", "-o", "again.json").status, 0);
    assert_string_equal(read_file("again.json", NULL), read_file("heap.json", NULL));
    report = PROFALLOC("report", "heap.json", "--since", "again.json").output;
    assert_tells_of_both_faults(report);
    assert_names_the_pointers(report);
}

static void a_core_has_them_too(void **state)
{
    crash(GUARDED("all"));
    const char *report = PROFALLOC("report", "core", "--leaks").output;
    assert_tells_of_both_faults(report);
    assert_names_the_pointers(report);
}

static void guards_change_no_figure_of_the_heap(void **state)
{
    struct service plain = start_service(GUARDED("off") " crowded");
    const struct profalloc_snapshot *without = read_source(plain.id);
    stop_service(plain);
    struct service guarded = start_service(GUARDED("all") " crowded");
    const struct profalloc_snapshot *with = read_source(guarded.id);
    stop_service(guarded);
    assert_null(without->guards);
    assert_int_equal(with->guards->fault_count, 0);
    assert_same_amount(with->total->live, without->total->live);
    assert_same_amount(with->total->allocated, without->total->allocated);
    assert_int_equal(with->mapping_site_count, 0);
    /* Each small block has a page to itself. */
    assert_true(with->memory->metadata > without->memory->metadata + 100 * SMALLEST_PAGE);
    assert_true(with->memory->anonymous < without->memory->anonymous + MIB);
}

static void workers_that_share_a_bug_give_one_fault(void **state)
{
    struct service first = start_service(GUARDED("all")), second = start_service(GUARDED("all"));
    assert_int_equal(PROFALLOC("report", first.id, second.id, "-o", "sum.json").status, 0);
    stop_service(first);
    stop_service(second);
    const struct profalloc_guards *guards = load("sum.json")->guards;
    assert_int_equal(guards->fault_count, 2);
    assert_int_equal(guards->faults[0]->count, 2);
    assert_tells_of_both_faults(PROFALLOC("report", "sum.json").output);
}

static void run_and_check_fail_after_a_fault(void **state)
{
    struct outcome outcome = RUN_GUARDED("all", "--", FAULTY);
    assert_int_equal(outcome.status, 1);
    assert_tells_of_both_faults(outcome.errors);
    assert_contains(outcome.errors, "profalloc: the guards found 2 fault(s) in faulty_service");

    assert_int_equal(RUN_GUARDED("all", "-o", "heap.json", "--", FAULTY).status, 1);
    outcome = PROFALLOC("check", "heap.json", "--max-live", "1G");
    assert_int_equal(outcome.status, 1);
    ASSERT_IN_ORDER(outcome.output, "SUMMARY: profalloc: heap-use-after-free", "Within budget");
    assert_int_equal(PROFALLOC("check", "heap.json").status, 1);

    assert_int_equal(RUN_GUARDED("all", "-o", "heap.json", "--", FAULTY, "sound").status, 0);
    outcome = PROFALLOC("check", "heap.json");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.output, "The guards found no fault");
}

static void a_fault_in_any_child_fails_the_run(void **state)
{
    struct outcome outcome = RUN_GUARDED("all", "--", FAULTY, "worker");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.errors, "profalloc: the guards found 2 fault(s) in faulty_service");
    /* The child's stderr is lost, and an earlier child has had the highest peak. */
    outcome =
        RUN_GUARDED("all", "--", "sh", "-c", "\"$0\" sound; \"$0\" 2>/dev/null; exit 7", FAULTY);
    assert_int_equal(outcome.status, 7);
    assert_tells_of_both_faults(outcome.errors);
}

static void the_report_says_when_the_limit_was_reached(void **state)
{
    struct outcome outcome = RUN_GUARDED("all,limit=2", "--", FAULTY, "crowded");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.errors, "Warning: the limit of 2 live guarded blocks was reached");
    assert_lacks(outcome.errors, "was not reached");
}

static bool (*read_truly)(struct target *, const struct piece *, size_t);
static uint64_t damaged_address;
static void (*damage)(void *copy);

static bool read_with_damage(struct target *target, const struct piece *pieces, size_t count)
{
    bool is_read = read_truly(target, pieces, count);
    if (pieces->address == damaged_address && pieces->size > sizeof(uint64_t))
        damage(pieces->buffer);
    return is_read;
}

static void overcount(void *table)
{
    ((struct fault_table *)table)->count = UINT32_MAX;
}

static void misplace(void *record)
{
    ((struct fault_record *)record)->block = UINT64_MAX;
}

static void make_strange(void *copy)
{
    struct fault_record *record = copy;
    record->kind = record->access = record->freed.stack_id = 1000000;
    memset(record->freed.thread_name, 'x', sizeof record->freed.thread_name);
}

/* Of the table, or of its first record. */
static const struct profalloc_guards *read_damaged(struct service service, void (*change)(void *),
                                                   uint64_t damaged_records)
{
    struct problem problem;
    struct fault_table table;
    struct target *target = open_target(service.id, &problem);
    assert_true(target && READ_RECORD(target, FACT_FAULT_TABLE, target->root.faults, &table));
    damaged_address =
        change == overcount ? (uintptr_t)target->root.faults : (uintptr_t)table.records;
    damage = change;
    read_truly = target->read;
    target->read = read_with_damage;
    const struct profalloc_snapshot *snapshot = read_target(target, NULL, &problem);
    assert_int_equal(target->damaged_records, damaged_records);
    close_target(target);
    return snapshot->guards;
}

static void damaged_records_cost_only_themselves_and_never_read_as_no_fault(void **state)
{
    struct service service = start_service(GUARDED("all"));
    const struct profalloc_guards *guards = read_damaged(service, overcount, 1);
    assert_true(guards->fault_count == 0 && guards->unrecorded == 1);
    guards = read_damaged(service, misplace, 1);
    assert_true(guards->fault_count == 1 && guards->unrecorded == 1);
    const struct fault *fault = read_damaged(service, make_strange, 0)->faults[0];
    stop_service(service);
    assert_string_equal(fault->kind, "fault");
    assert_int_equal(fault->events[FREED]->stack->frame_count, 0);
    assert_int_equal(strlen(fault->events[FREED]->thread_name), THREAD_NAME_SIZE - 1);
}

int main(void)
{
    source = read_file("test/profile/command/faults/programs/faulty_service.c", NULL);
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(a_process_shows_its_faults_first_and_a_saved_profile_keeps_them),
        IN_EMPTY_FOLDER(a_core_has_them_too),
        IN_EMPTY_FOLDER(guards_change_no_figure_of_the_heap),
        IN_EMPTY_FOLDER(workers_that_share_a_bug_give_one_fault),
        IN_EMPTY_FOLDER(run_and_check_fail_after_a_fault),
        IN_EMPTY_FOLDER(a_fault_in_any_child_fails_the_run),
        IN_EMPTY_FOLDER(the_report_says_when_the_limit_was_reached),
        IN_EMPTY_FOLDER(damaged_records_cost_only_themselves_and_never_read_as_no_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
