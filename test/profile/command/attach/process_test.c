/* profalloc report PID agrees with the process's own report, whatever state it is in. */
#include "profile/support/options.h"
#include "test/profile/command/attach/service.h"

#include <dirent.h>

static void a_process_reads_as_it_reports_itself(void **state)
{
    struct service service = start_service(AT_RATE_1 "\"$0\" plain 'two words'");
    const struct profalloc_snapshot *outside = assert_agrees_with_own_report(service.id);
    const struct profalloc_memory *own = load("own.json")->memory;
    assert_int_equal(outside->memory->live, own->live);
    assert_int_equal(outside->memory->untouched, own->untouched);
    assert_contains(PROFALLOC("report", formatted(" %s\n", service.id)).output, "load_blobs");
    assert_int_equal(PROFALLOC("check", service.id, "--in=load_rows", "--max-live=74999").status,
                     1);
    stop_service(service);
}

static void a_static_stripped_program_can_be_read(void **state)
{
    struct service service = start_service("strip -o bare \"$0.static\" && " AT_RATE_1 "./bare");
    assert_agrees_with_own_report(service.id);
    stop_service(service);
}

static void a_stopped_process_with_deleted_files_can_be_read_and_stays_stopped(void **state)
{
    struct service service = start_service("cp \"$0\" \"" BUILT(
        "libprofalloc.so") "\" . && " AT_RATE_1 "LD_PRELOAD=./libprofalloc.so ./service");
    shell("rm service libprofalloc.so && echo other >service");
    kill(service.process_id, SIGSTOP);
    waitpid(service.process_id, NULL, WUNTRACED);
    assert_agrees_with_own_report(service.id);
    assert_contains(shell(formatted("cat /proc/%s/status", service.id)), "T (stopped)");
    stop_service(service);
}

static void a_process_whose_main_thread_has_exited_can_be_read(void **state)
{
    struct service service = start_service(AT_RATE_1 "\"$0\" headless");
    while (!strstr(shell(formatted("cat /proc/%s/status", service.id)), "zombie"))
        usleep(1000);
    const struct profalloc_snapshot *snapshot = read_source(service.id);
    assert_int_equal(usage_of_rows(snapshot)->live.bytes, 75000);
    assert_string_equal(snapshot->sites[0]->stack->heading->function, "load_blobs");
    assert_in_range(snapshot->memory->live, 300000, 8 * MIB);
    stop_service(service);
}

#define UNSHARE "unshare --map-root-user --mount --pid --fork --kill-child --mount-proc "

static void a_process_in_other_namespaces_can_be_read(void **state)
{
    if (is_emulated() || RUN(.shell = UNSHARE "--time true").status != 0)
        skip();
    struct service service = start_service(
        "mkdir inner && exec " UNSHARE "--time --monotonic 100000 sh -c "
        "'mount -t tmpfs none inner && cp \"$0\" inner && " AT_RATE_1 "inner/service' \"$0\"");
    const char *id = shell(formatted(
        "grep -l '^PPid:.%s$' /proc/[0-9]*/status 2>/dev/null | cut -d/ -f3", service.id));
    const struct profalloc_snapshot *snapshot = assert_agrees_with_own_report(id);
    assert_int_equal(load("own.json")->process_id, 1);
    assert_int_equal(snapshot->process_id, strtol(id, NULL, 10));
    assert_int_equal(snapshot->peak_process_id, snapshot->process_id);
    stop_service(service);
}

static size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    for (; folder && readdir(folder); count++)
        continue;
    assert_int_equal(folder ? closedir(folder) : -1, 0);
    return count;
}

/* `make test-readings` asks for 1,000. */
static void every_reading_of_a_busy_process_succeeds_and_leaks_nothing(void **state)
{
    enum { FULL_READINGS = 30 };
    const char *wanted = getenv("READINGS");
    struct service service = start_service(AT_RATE_1 "\"$0\" busy");
    size_t descriptors = count_descriptors(), resident = resident_bytes();
    double allocated = 0;
    for (long left = wanted ? strtol(wanted, NULL, 10) : FULL_READINGS; left > 0; left--) {
        /* The symbolizer takes nine tenths of a reading, and does not look at the process. */
        pfa_options.symbolizer = left > FULL_READINGS ? "" : NULL;
        const struct profalloc_snapshot *snapshot = read_source(service.id);
        assert_int_equal(usage_of_rows(snapshot)->live.bytes, 75000);
        assert_true(snapshot->total->allocated.count >= allocated);
        allocated = snapshot->total->allocated.count;
        for (size_t i = 0; i < snapshot->site_count; i++)
            assert_true(snapshot->sites[i]->usage->live.count <=
                        snapshot->sites[i]->usage->allocated.count);
        profalloc_free_snapshot(snapshot);
    }
    assert_int_equal(count_descriptors(), descriptors);
    assert_in_range(resident_bytes(), 0, resident + 4 * MIB);
    stop_service(service);
}

static void assert_changed_meanwhile(const char *line, const char *reason)
{
    struct problem problem;
    struct service service = start_service(line);
    struct target *target = open_process(service.process_id, &problem);
    assert_non_null(target);
    close(service.input);
    service.input = -1;
    for (struct pool pool; TARGET_COPY(target, target->root.slabs, &pool) && pool.record_size != 0;)
        usleep(1000);
    assert_null(read_target(target, NULL, &problem));
    assert_contains(problem.text, reason);
    close_target(target);
    stop_service(service);
}

static void a_process_that_ends_meanwhile_is_told_from_one_that_execs(void **state)
{
    assert_changed_meanwhile("exec \"$0\"", "exited while it was being read");
    assert_changed_meanwhile("exec \"$0\" exec", "started another program");
}

static void what_cannot_be_read_gets_one_line(void **state)
{
    struct service service = start_service("touch ready && read -r line");
    assert_gave_up(PROFALLOC("report", service.id), "LD_PRELOAD=libprofalloc.so");
    assert_gave_up(PROFALLOC("report", service.id, "2147483647"), "there is no process 2147483647");
    assert_gave_up(PROFALLOC("report", "99999999999999999999999"), "no such process");
    close(service.input);
    waitid(P_PID, (id_t)service.process_id, &(siginfo_t){ 0 }, WEXITED | WNOWAIT);
    assert_gave_up(PROFALLOC("report", service.id), "it has exited");
    waitpid(service.process_id, NULL, 0);
    assert_gave_up(PROFALLOC("report", service.id), "no such process");
}

static int private_process;

static void print_why_it_is_refused(void)
{
    struct problem problem = { "" };
    if (geteuid() != 0 || setuid(65534) == 0)
        close_target(open_process(private_process, &problem));
    puts(problem.text);
    fflush(stdout);
}

static void a_refusal_names_the_setting(void **state)
{
    struct service service = start_service("exec \"$0\" private");
    private_process = service.process_id;
    assert_contains(RUN_OK(.function = print_why_it_is_refused).output,
                    geteuid() == 0 ? "another user; use sudo" : "PR_SET_DUMPABLE");
    stop_service(service);
}

int main(void)
{
    pfa_options.symbolizer = "";
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(a_process_reads_as_it_reports_itself),
        IN_EMPTY_FOLDER(a_static_stripped_program_can_be_read),
        IN_EMPTY_FOLDER(a_stopped_process_with_deleted_files_can_be_read_and_stays_stopped),
        IN_EMPTY_FOLDER(a_process_whose_main_thread_has_exited_can_be_read),
        IN_EMPTY_FOLDER(a_process_in_other_namespaces_can_be_read),
        IN_EMPTY_FOLDER(every_reading_of_a_busy_process_succeeds_and_leaks_nothing),
        IN_EMPTY_FOLDER(a_process_that_ends_meanwhile_is_told_from_one_that_execs),
        IN_EMPTY_FOLDER(what_cannot_be_read_gets_one_line),
        IN_EMPTY_FOLDER(a_refusal_names_the_setting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
