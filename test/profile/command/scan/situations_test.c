/* Situations in which a scan is apt to invent a leak, or to miss one. */
#include "test/profile/command/scan/scanning.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#define SITUATIONS (PROGRAM("situations"))
#define UNSAMPLED "PROFALLOC_SAMPLE_RATE=0"

static const struct profalloc_scan *scan_in(const char *situation, const char *environment)
{
    unlink("child");
    struct service subject = start_subject(environment, SITUATIONS, situation);
    const struct profalloc_scan *found =
        scan(access("child", F_OK) == 0 ? read_file("child", NULL) : subject.id)->scan;
    stop_service(subject);
    return found;
}

static void io_urings_thread_keeps_no_dead_frame_alive(void **state)
{
    const struct profalloc_scan *found = scan_in("io_uring", "");
    if (access("unsupported", F_OK) == 0)
        skip();
    assert_int_equal(found->unreachable.chunks, 100);
    assert_false(found->has_cleared_chunks);
    assert_null(found->unseen);
}

static void a_detached_thread_keeps_neither_argument_nor_result(void **state)
{
    assert_int_equal(scan_in("detached_threads", "")->unreachable.chunks, 3);
}

static void a_thread_that_sleeps_in_libc_keeps_nothing_in_vector_registers(void **state)
{
    struct service subject = start_subject("", SITUATIONS, "stale_vector_register");
    shell(formatted("until grep -q sleeping /proc/%s/status; do sleep 0.01; done", subject.id));
    const struct profalloc_scan *found = scan(subject.id)->scan;
    stop_service(subject);
    assert_int_equal(found->unreachable.chunks, 1);
}

static void both_globals_that_point_to_a_chunk_are_named(void **state)
{
    assert_contains(HOLDER(scan_in("two_globals", ""), "first_owner", 7)->name, "second_owner");
}

static void an_empty_payload_holds_its_header(void **state)
{
    assert_int_equal(scan_in("empty_payloads", UNSAMPLED)->unreachable.chunks, 0);
    assert_int_equal(scan_in("empty_payloads", EXACT)->unreachable.chunks, 0);
    assert_int_equal(scan_in("tiny_leaks_among_others", UNSAMPLED)->unreachable.chunks, 100);
}

static void a_signal_stack_is_held(void **state)
{
    const struct profalloc_scan *found = scan_in("signal_stack", "");
    assert_int_equal(found->unreachable.chunks, 0);
    assert_string_equal(HOLDER(found, "signal_stack", 1)->kind, "thread_local");
}

static void the_stacks_of_a_parents_threads_hold_in_the_child(void **state)
{
    const struct profalloc_scan *found = scan_in("fork_beside_stack", "");
    assert_int_equal(found->unreachable.chunks, 0);
    HOLDER(found, "lost in a fork", 11 + 12 + 1); /* and the table of its thread-locals */
}

static void what_a_fork_took_from_a_thread_is_no_sure_leak(void **state)
{
    assert_contains(scan_in("fork_beside_key", UNSAMPLED)->unseen, "parent's other threads");
    assert_int_equal(scan_in("fork_beside_key", EXACT)->unreachable.chunks, 0);
    const struct profalloc_scan *found = scan_in("fork_and_lose", EXACT);
    assert_int_equal(found->unreachable.chunks, 100);
    assert_null(found->unseen);
    assert_null(scan_in("fork_and_lose", "PROFALLOC_SAMPLE_RATE=4k")->unseen);
}

static void epoll_holds_after_the_main_thread_has_ended(void **state)
{
    const struct profalloc_scan *found = scan_in("ended_main_thread", "");
    assert_int_equal(found->unreachable.chunks, 0);
    HOLDER(found, "epoll", 14);
}

/* Page by page, each would outlast the deadline many times over. */
static void reservations_are_skipped(void **state)
{
    const struct profalloc_scan *found = scan_in("untouched_reservation", "");
    assert_int_equal(found->unreachable.chunks, 100);
    assert_null(found->unseen);
    found = scan_in("sparse_reservation", "");
    assert_true(found->unreachable.chunks == 0 || found->unseen); /* before Linux 6.7 */
}

static const char *subject_id;

static void scan_as_on_an_older_kernel(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOTTY),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){ COUNT_OF(rules), rules }) == 0)
        execl(BUILT("profalloc"), "profalloc", "check", subject_id, "--max-unreachable=0",
              (char *)NULL);
    abort();
}

static struct outcome check_as_on_an_older_kernel(const char *situation)
{
    struct service subject = start_subject("", SITUATIONS, situation);
    subject_id = subject.id;
    struct outcome outcome = RUN(.function = scan_as_on_an_older_kernel);
    stop_service(subject);
    return outcome;
}

static void an_older_kernel_has_only_the_totals_of_reservations(void **state)
{
    assert_int_equal(check_as_on_an_older_kernel("untouched_reservation").status, 1);
    struct outcome sparse = check_as_on_an_older_kernel("sparse_reservation");
    assert_contains(sparse.output, "too sparse");
    assert_int_equal(sparse.status, 2);
}

static void a_shared_page_holds_though_it_is_not_mapped_in(void **state)
{
    HOLDER(scan_in("shared_file", ""), "/table", 16);
}

static void a_core_that_leaves_out_a_shared_file_cannot_tell(void **state)
{
    dump_core_of(SITUATIONS, "shared_file");
    assert_contains(scan("core")->scan->unseen, "/table");
    assert_int_equal(PROFALLOC("check", "core", "--max-unreachable=0").status, 2);
}

/* It gives such a mapping no segment, so that not even its rights are known. */
static void nor_can_one_that_gcore_took(void **state)
{
    struct service subject = start_subject("", SITUATIONS, "shared_file");
    shell(formatted("gcore %s 2>&1 && mv core.* core", subject.id));
    stop_service(subject);
    assert_contains(scan("core")->scan->unseen, "/table");
}

static const struct profalloc_snapshot *scan_ignoring(const char *situation, const char *rate)
{
    struct service subject = start_subject(rate, SITUATIONS, situation);
    int status =
        PROFALLOC("report", subject.id, "--leaks", "--ignore=foreign_library", "-o", "scan.json")
            .status;
    stop_service(subject);
    assert_int_equal(status, 0);
    return load("scan.json");
}

static void what_only_an_ignored_leak_holds_goes_with_it(void **state)
{
    const struct profalloc_snapshot *snapshot = scan_ignoring("mixed_leaks", EXACT);
    assert_int_equal(snapshot->scan->ignored.chunks, 1 + 5 + 1);
    assert_int_equal(snapshot->scan->unreachable.chunks, 1 + 3);
    assert_int_equal(snapshot->scan->directly_unreachable.chunks, 1);
    assert_int_equal((int)snapshot->total->unreachable.bytes, 4 * 200);
    assert_int_equal(snapshot->scan->perhaps_ignored_bytes, 0);
    assert_int_equal(snapshot->scan->perhaps_not_ignored_bytes, 0);
}

static void leaks_without_a_stack_are_ignored_as_their_samples_are(void **state)
{
    const struct profalloc_scan *found =
        scan_ignoring("many_mixed_leaks", "PROFALLOC_SAMPLE_RATE=16k PROFALLOC_SEED=1")->scan;
    assert_in_range(found->unreachable.chunks, 3500, 6500);
    assert_int_equal(found->ignored.chunks + found->unreachable.chunks, 20000);
    assert_in_range(found->perhaps_ignored_bytes, 1, found->unreachable.bytes - 1);
    assert_in_range(found->perhaps_not_ignored_bytes, 1, found->ignored.bytes - 1);

    found = scan_ignoring("foreign_leaks", UNSAMPLED)->scan;
    assert_int_equal(found->unreachable.chunks, 6);
    assert_int_equal(found->perhaps_ignored_bytes, found->unreachable.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(io_urings_thread_keeps_no_dead_frame_alive),
        IN_EMPTY_FOLDER(a_detached_thread_keeps_neither_argument_nor_result),
        IN_EMPTY_FOLDER(a_thread_that_sleeps_in_libc_keeps_nothing_in_vector_registers),
        IN_EMPTY_FOLDER(both_globals_that_point_to_a_chunk_are_named),
        IN_EMPTY_FOLDER(an_empty_payload_holds_its_header),
        IN_EMPTY_FOLDER(a_signal_stack_is_held),
        IN_EMPTY_FOLDER(the_stacks_of_a_parents_threads_hold_in_the_child),
        IN_EMPTY_FOLDER(what_a_fork_took_from_a_thread_is_no_sure_leak),
        IN_EMPTY_FOLDER(epoll_holds_after_the_main_thread_has_ended),
        IN_EMPTY_FOLDER(reservations_are_skipped),
        IN_EMPTY_FOLDER(an_older_kernel_has_only_the_totals_of_reservations),
        IN_EMPTY_FOLDER(a_shared_page_holds_though_it_is_not_mapped_in),
        IN_EMPTY_FOLDER(a_core_that_leaves_out_a_shared_file_cannot_tell),
        IN_EMPTY_FOLDER(nor_can_one_that_gcore_took),
        IN_EMPTY_FOLDER(what_only_an_ignored_leak_holds_goes_with_it),
        IN_EMPTY_FOLDER(leaks_without_a_stack_are_ignored_as_their_samples_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
