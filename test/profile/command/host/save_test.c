/* `profalloc serve --save` leaves evidence of a kill. */
#include "test/profile/command/host/hosting.h"

#include <stdio.h>
#include <sys/stat.h>

static const char *cgroup;

static bool set(const char *name, const char *value)
{
    FILE *file = fopen(formatted("%s/%s", cgroup, name), "r+");
    return file && (fputs(value, file) >= 0) + (fclose(file) == 0) == 2;
}

static int remove_cgroup(void **state)
{
    int status = cgroup ? rmdir(cgroup) : 0;
    cgroup = NULL;
    unsetenv("CGROUP");
    return status;
}

/* Below the test's own, where the machine allows it. */
static int make_cgroup(void **state)
{
    const char *own = RUN_OK(.shell = "sed -n -e 's|^[0-9]*:memory:|/sys/fs/cgroup/memory|p' "
                                      "-e 's|^0::|/sys/fs/cgroup|p' /proc/self/cgroup")
                          .output;
    const char *path = formatted("%s/profalloc-test-%d", line_at(own, 0), getpid());
    if (mkdir(path, S_IRWXU) != 0)
        return 0;
    cgroup = path;
    if (!set("memory.max", "128M") && !set("memory.limit_in_bytes", "128M"))
        return remove_cgroup(state);
    if (!set("memory.swap.max", "0"))
        set("memory.swappiness", "0");
    return setenv("CGROUP", cgroup, true);
}

/* The hog stops short of the limit until the file has caught up, so that load cannot matter. */
static void a_contained_service_that_is_killed_leaves_its_guilty_line(void **state)
{
    const char *output = on_own_host(
        "start_server --all --save saved; start_contained 16 96 64; order USR1;"
        "await latest_holds 103M; profalloc top $master --for 1ms >top;"
        "if [ \"${CGROUP-}\" ]; then kill -s USR1 $master; else kill -s KILL $master; fi;"
        "await grep -q \"process $master (hog) .*json$\" serve.log; grep process.$master serve.log;"
        "file=$(sed -n 's/.*RSS: //p' serve.log); holds $file 103M; ls saved | cut -d. -f1,4-;"
        "sed -n 3p top; profalloc report $file; echo SERVED; fetch $url/debug/pprof/heap?debug=1;"
        "fetch $url/ | grep -c cache_row; start_hog 1; echo AGAIN;"
        "fetch $url/debug/pprof/heap?debug=1 \"$url/debug/pprof/heap?debug=1&pid=$(ls saved | "
        "grep hog | head -n 1 | cut -d. -f2)\"");
    const char *served = strstr(output, "SERVED"), *again = strstr(output, "AGAIN");
    const char *report = strstr(output, "profalloc: heap of /mnt/hog 16 96 64");
    const char *fate = cgroup ? "was killed for memory" : "has ended";
    assert_contains(line_at(output, 0), fate);
    assert_string_equal(line_at(output, 1), cgroup ? "hog.killed.latest.json" : "hog.latest.json");
    assert_string_equal(line_at(output, 2), cgroup ? "hog.killed.peak.json" : "hog.peak.json");
    assert_true(report && report < served);
    assert_contains(line_at(report, 2), fate);
    assert_contains(leading_row(report), guilty_line());
    if (cgroup) {
        assert_contains(line_at(report, 3), "of a limit of 128 MiB (");
        assert_contains(line_at(output, 3), "% ");
    }
    assert_contains(line_at(served, 3), fate);
    assert_contains(leading_row(served), guilty_line());
    assert_lacks(served, "16 96 64");
    assert_contains(again, cgroup ? "hog; killed for memory\n" : "hog; ended\n");
    assert_contains(again, guilty_line());
}

static void the_peak_stays_when_the_process_shrinks_and_the_server_restarts(void **state)
{
    const char *output = on_own_host(
        "start_hog 2 48 f x; start_server $master --save saved; order USR1; await latest_holds 45M;"
        "order USR1; has_shrunk() { ! latest_holds 8M; }; await has_shrunk; kill $server;"
        "wait $server; rm saved/*latest.json; start_server $master --save saved;"
        "await latest_holds 1M; kill -s USR1 $master; await grep -q 'json$' serve.log;"
        "grep -c 'has ended' serve.log; stat -c %a saved saved/*; holds saved/*Z.peak.json 45M;"
        "has_shrunk; profalloc report saved/*Z.peak.json");
    assert_memory_equal(output, "1\n700\n600\n600\n", strlen("1\n700\n600\n600\n"));
    assert_contains(output, "The process has ended");
    assert_contains(leading_row(output), guilty_line());
}

/* A launcher that waits, then a shell on profalloc, then the service: all with one id. */
static void a_process_is_followed_through_each_exec(void **state)
{
    assert_string_equal(
        on_own_host(
            "mkfifo go; start_server --all --save saved; export hog;"
            "sh -c 'read x; LD_PRELOAD=$BUILD/libprofalloc.so exec sh -c \"read x; exec $hog 24\"'"
            " <go >>master.log & exec 3>go; echo >&3; has() { holds saved/$1.*latest.json $2; };"
            "await has sh 0; echo >&3; await has hog 20M; if has sh 20M; then exit 1; fi; kill -s "
            "KILL $!;"
            "await grep -q '(hog) has ended' serve.log; ls saved | cut -d. -f1,4 | xargs"),
        "hog.latest hog.peak sh.latest sh.peak\n");
}

#define OLD ".1.20200101T000000Z"

static void a_full_folder_loses_the_killed_last_and_nothing_foreign(void **state)
{
    assert_string_equal(
        on_own_host("mkdir saved; old() { truncate -s $1 saved/$3; touch -d $2 saved/$3; };"
                    "old 9M 2020-01-01 notes.json; old 400k 2020-01-01 a" OLD ".killed.peak.json;"
                    "old 400k 2020-01-02 b" OLD ".killed.peak.json;"
                    "old 200k 2020-01-03 c" OLD ".peak.json; old 24k 2020-01-04 d" OLD ".peak.json;"
                    "start_server --all --save saved --save-limit 1M; start_hog 16;"
                    "has_peak() { holds saved/hog*peak.json 1M; }; await has_peak; ls saved | cut "
                    "-d. -f1 | xargs;"
                    "kill $server; wait $server; kill $master;"
                    "start_server --all --save saved --save-limit 500k; ls saved | grep -c '^[ab]';"
                    "ls saved | head -n 1 | cut -c 1"),
        "a b d hog hog notes\n1\nb\n");
}

static void links_and_fifos_in_the_folder_are_replaced_and_not_opened(void **state)
{
    assert_string_equal(
        on_own_host(
            "mkdir -m 777 saved; start_hog 9; start_server --all --save saved;"
            "await has_files $master; kill $server; wait $server; echo mine >other;"
            "peak=$(ls saved/*peak.json); rm $peak; mkfifo $peak;"
            "ln -sf ../other saved/*latest.json; start_server --all --save saved;"
            "await test -f $peak; mv saved moved; mkdir saved; kill $master;"
            "await grep -q 'json$' serve.log; head -c 5 other; ls -A saved;"
            "find moved -type f | wc -l; profalloc report moved/*peak.json | grep -c 'has ended'"),
        "mine\n2\n1\n");
}

static void old_kills_leave_room_for_the_running(void **state)
{
    assert_string_equal(
        on_own_host("mkdir saved; start_hog 9; quiet=$master; start_server --all --save saved;"
                    "await has_files $quiet; kill $server; wait $server;"
                    "size=$(cat saved/* | wc -c); rm saved/*;"
                    "for i in $(seq 8); do truncate -s $size saved/$i" OLD
                    ".killed.peak.json; done;"
                    "start_server --all --save saved --save-limit $((size * 8));"
                    "await has_files $quiet; start_hog 9; await has_files $master;"
                    "kill -s KILL $quiet; await grep -q 'json$' serve.log; test -e "
                    "saved/hog.$quiet.*peak.json;"
                    "ls saved | grep -c 'killed' | tr 456 yyy"),
        "y\n");
}

static void a_quiet_process_whose_files_had_to_go_gets_them_back(void **state)
{
    on_own_host("start_hog 9; quiet=$master; start_server --all --save saved;"
                "await has_files $quiet; kill $server; wait $server;"
                "size=$(cat saved/* | wc -c); rm saved/*; truncate -s $((size * 3 / 2)) saved/a" OLD
                ".killed.peak.json;"
                "start_server --all --save saved --save-limit $((size * 3));"
                "await has_files $quiet; start_hog 9; await has_files $master; kill $master;"
                "await grep -q 'has ended' serve.log; await has_files $quiet; ls saved/a.*");
}

/* The server is stopped meanwhile, so that it never sees the id unused. */
static void a_stranger_that_gets_a_member_s_id_is_not_saved(void **state)
{
    if (access("/proc/sys/kernel/ns_last_pid", W_OK) != 0)
        skip();
    on_own_host("start_hog 9; first=$master; start_hog 1 9; second=$master;"
                "start_server $first $second --save saved; await has_files $first;"
                "kill -s STOP $server; kill $first; wait $first || true; rm saved/hog.$first.*;"
                "echo $((first - 1)) >/proc/sys/kernel/ns_last_pid;"
                "LD_PRELOAD=$BUILD/libprofalloc.so $hog 9 >>master.log & test $! = $first;"
                "await has_lines 3; kill -s CONT $server; await grep -q 'has ended,' serve.log;"
                "order USR1; has_risen() { holds saved/hog.$second.*latest.json 5M; }; await "
                "has_risen; if has_files $first; then exit 1; fi");
}

/* Neither has CAP_SYS_PTRACE, so the hog decides whether it can be read. */
static void a_process_that_could_not_be_opened_is_tried_again(void **state)
{
    on_own_host("plain='setpriv --bounding-set -sys_ptrace';"
                "$plain env LD_PRELOAD=$BUILD/libprofalloc.so $hog 9 d d >>master.log & master=$!;"
                "await has_lines 1; order USR1;"
                "$plain env LD_PRELOAD=$BUILD/libprofalloc.so $hog 9 >>master.log & later=$!;"
                "$plain profalloc serve --all --save saved --listen 0 2>serve.log &"
                "await has_files $later; order USR1; await has_files $master");
}

static void a_stripped_copy_of_a_program_does_not_cost_the_other_its_lines(void **state)
{
    assert_contains(
        on_own_host(
            "mkdir bare; strip -o bare/hog $hog; cp $hog hog; start_server --all --save saved;"
            "hog=bare/hog; start_hog 9; await has_files $master; hog=./hog; start_hog 1 16; order "
            "USR1;"
            "has_risen() { holds saved/hog.$master.*latest.json 10M; }; await has_risen;"
            "rm hog; kill $master; await grep -q 'json$' serve.log;"
            "profalloc report saved/hog.$master.*latest.json"),
        guilty_line());
}

static void each_bad_start_is_told_why(void **state)
{
    const char *output =
        on_own_host("start_server --all --save saved; for words in '--save saved' '--save no/such' "
                    "'--save master.log/' '--save-limit 1G' '--save other --save-limit 100'; do "
                    "profalloc serve --all --listen 0 $words 2>&1 || test $? = 2; done");
    assert_contains(line_at(output, 0), "another profalloc serve saves there");
    assert_contains(line_at(output, 1), "cannot save in no/such: No such file");
    assert_contains(line_at(output, 2), "Not a directory");
    assert_contains(line_at(output, 3), "--save-limit needs --save");
    assert_contains(line_at(output, 4), "bad --save-limit \"100\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_contained_service_that_is_killed_leaves_its_guilty_line,
                                        make_cgroup, remove_cgroup),
        cmocka_unit_test(the_peak_stays_when_the_process_shrinks_and_the_server_restarts),
        cmocka_unit_test(a_process_is_followed_through_each_exec),
        cmocka_unit_test(a_full_folder_loses_the_killed_last_and_nothing_foreign),
        cmocka_unit_test(links_and_fifos_in_the_folder_are_replaced_and_not_opened),
        cmocka_unit_test(old_kills_leave_room_for_the_running),
        cmocka_unit_test(a_quiet_process_whose_files_had_to_go_gets_them_back),
        cmocka_unit_test(a_stranger_that_gets_a_member_s_id_is_not_saved),
        cmocka_unit_test(a_process_that_could_not_be_opened_is_tried_again),
        cmocka_unit_test(a_stripped_copy_of_a_program_does_not_cost_the_other_its_lines),
        cmocka_unit_test(each_bad_start_is_told_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
