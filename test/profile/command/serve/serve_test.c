/* `profalloc serve` as its users run it, beside a master and its workers. */
#include "test/profile/command/serve/scraper.h"
#include "test/support/support.h"

#include <stdlib.h>
#include <string.h>

#define MASTER "\"$BUILD/test/profile/command/serve/programs/master\""
#define SERVING "start_master 1 " MASTER "; start_server $master;"

/* The emulator cannot read another process. */
static const char *run(const char *line)
{
    if (is_emulated())
        skip();
    return RUN_OK(.shell = formatted(". test/profile/command/serve/serving.sh; cd \"$SCRATCH\"; %s",
                                     line))
        .output;
}

static void workers_are_summed_and_shown_one_by_one_while_they_live(void **state)
{
    assert_string_equal(run(SERVING
                            "order USR1; worker=$(tail -n 1 master.log);"
                            "metric 'live_bytes '; metric process_live_bytes;"
                            "metric 'live_bytes ' ?pid=$worker;"
                            "order USR2; metric 'live_bytes '; metric allocated_bytes_total;"
                            "fetch -o /dev/null -w %{http_code} $url/?pid=$worker"),
                        "3500000\n3000000\n3500000\n3500000\n3000000\n3500000\n404");
}

static void an_ended_process_is_named_and_has_no_figures(void **state)
{
    const char *output = run(SERVING "kill $master; await grep -q 'has ended' serve.log;"
                                     "fetch -i $url/metrics $url/debug/pprof/heap $url/;"
                                     "kill $server; wait $server");
    assert_contains(output, "\nprofalloc_processes 0\n");
    assert_contains(output, ",name=\"master\"} 0\n");
    assert_lacks(output, "bytes");
    assert_contains(strstr(output, "HTTP/1.1 410 Gone") + 1, "HTTP/1.1 410 Gone");
    assert_contains(output, ": it has ended\n");
}

static void scrapers_see_what_was_allocated_between_their_scrapes(void **state)
{
    struct scraper scraper = { 0 };
    run(SERVING "fetch -o first $url/debug/pprof/allocs; order HUP; order USR1;"
                "fetch -o second $url/debug/pprof/heap?gc=1;"
                "fetch -o period $url/debug/pprof/allocs?seconds=1");
    struct scraped first = scrape_profile(&scraper, read_file(scratch_path("first"), NULL));
    struct scraped second = scrape_profile(&scraper, read_file(scratch_path("second"), NULL));
    assert_string_equal(first.default_type, "alloc_space");
    assert_string_equal(second.default_type, "inuse_space");
    assert_int_equal(first.totals[PPROF_INUSE_SPACE], 3000000);
    assert_int_equal(second.totals[PPROF_INUSE_SPACE], 3070000 + 500000);
    assert_int_equal(second.new_bytes, 70000 + 500000);
    struct scraped period =
        scrape_profile(&(struct scraper){ 0 }, read_file(scratch_path("period"), NULL));
    assert_true(period.totals[PPROF_ALLOC_SPACE] == 0 && period.totals[PPROF_INUSE_SPACE] == 0);
}

static void the_reports_show_growth_since_serving_began(void **state)
{
    const char *output =
        run("start_master 1 " MASTER "; order USR1; start_server $master; order USR2; order USR1;"
            "order HUP; fetch -i $url/ | grep -e ^Content-Type -e leak_reply | cut -c -40;"
            "fetch $url/debug/pprof/heap?debug=1");
    assert_contains(output, "Content-Type: text/html; charset=utf-8\r\n");
    assert_contains(output, "leak_reply");
    assert_contains(output, "+68.4 KiB");
    assert_contains(output, "heap of 2 processes: ");
}

static void a_launcher_that_does_not_run_on_profalloc_is_looked_past(void **state)
{
    assert_string_equal(run("start_master 1 " MASTER "; start_server \"$$, $master\";"
                            "metric process_up; metric 'live_bytes '"),
                        "1\n3000000\n");
}

/* In a PID namespace, as in a sidecar, and so that it reads nobody else's processes. */
static void all_finds_a_service_that_starts_later_or_again(void **state)
{
#define ISOLATED "unshare --user --map-root-user --pid --fork --mount-proc --kill-child "
    if (is_emulated() || RUN(.shell = ISOLATED "true").status != 0)
        skip();
    const char *line = ". test/profile/command/serve/serving.sh; cd \"$SCRATCH\";"
                       "start_server --all; metric processes;"
                       "for life in 1 2; do start_master 1 " MASTER ";"
                       "metric 'live_bytes '; metric allocated_bytes_total;"
                       "kill $master; wait $master || true; done";
    assert_string_equal(RUN_OK(.shell = ISOLATED "sh -c \"$1\"", .arguments = { line }).output,
                        "0\n3000000\n3000000\n3000000\n6000000\n");
}

static void beyond_its_limit_all_reads_the_largest_and_says_so(void **state)
{
    if (is_emulated() || RUN(.shell = ISOLATED "true").status != 0)
        skip();
    const char *line = ". test/profile/command/serve/serving.sh; cd \"$SCRATCH\";"
                       "start_master 1 \"$BUILD/test/profile/command/serve/programs/crowd\" 1025;"
                       "start_master 1T " MASTER " 8; start_server --all;"
                       "fetch $url/metrics >metrics; grep '^profalloc_[a-z_]*processes ' metrics;"
                       "grep -c \"_up{pid=.$master.,.* 1$\" metrics;"
                       "grep -c 'the sums leave out 2;' serve.log";
    assert_string_equal(RUN_OK(.shell = ISOLATED "sh -c \"$1\"", .arguments = { line }).output,
                        "profalloc_processes 1024\nprofalloc_omitted_processes 2\n1\n1\n");
}

static void on_loopback_only_known_names_are_answered(void **state)
{
    assert_string_equal(
        run("start_master 1 " MASTER ";"
            "start_server $master --allow-host 'https://Proxy.example/heap, other.example:8443';"
            "for host in localhost:1 LOCALHOST. 127.0.0.1 '[::1]:6060' proxy.example:443 "
            "other.example '' rebound.example localhost.example 127.0.0.1.example; do "
            "fetch -o /dev/null -w '%{http_code} ' -H \"Host:$host\" $url/metrics; done;"
            "start_server $master; fetch -H Host:proxy.example $url/debug/pprof/symbol"),
        "200 200 200 200 200 200 200 403 403 403 this server does not answer to that name: ask "
        "localhost or an address, or start it with --allow-host NAME\n");
}

/* Each address is sought by its upper digits, as text and in the varints of pprof. */
static void neither_arguments_nor_load_addresses_are_served(void **state)
{
    const char *maps =
        run("start_master 1 " MASTER " 0 --password=hunter2; start_server $master;"
            "fetch $url/ $url/metrics $url/debug/pprof/heap?debug=1 $url/debug/pprof/heap >served;"
            "order USR1; fetch $url/ $url/debug/pprof/allocs?debug=1 >>served;"
            "awk '$2 == \"r-xp\" { print $1 }' /proc/$master/maps");
    size_t size, count = 0;
    const char *served = read_file(scratch_path("served"), &size);
    assert_non_null(memmem(served, size, "heap of master ", strlen("heap of master ")));
    assert_null(memmem(served, size, "hunter2", strlen("hunter2")));
    for (; *maps; maps = strchr(maps, '\n') + 1, count++) {
        unsigned long long start = strtoull(maps, NULL, 16);
        char varint[5] = { 0 };
        for (size_t i = 0; i < 4; i++)
            varint[i] = (char)((start >> (21 + 7 * i) & 0x7f) | (i < 3 ? 0x80 : 0));
        const char *forms[] = { formatted("0x%llx", start >> 20),
                                formatted("%llu", start / 1000000), varint };
        for (size_t i = 0; start >> 42 != 0 && i < COUNT_OF(forms); i++)
            assert_null(memmem(served, size, forms[i], strlen(forms[i])));
    }
    assert_true(count >= 3);
}

static void a_worker_that_is_ending_is_not_called_unreadable(void **state)
{
    if (RUN(.shell = "unshare --user --pid --fork true").status != 0)
        skip();
    assert_string_equal(run("start_master 1 $BUILD/test/profile/command/serve/programs/slow_exit;"
                            "start_server $master; metric process_up; order USR1;"
                            "metric process_up; grep -v 'serving at' serve.log || true"),
                        "1\n1\n1\n1\n");
}

static void each_bad_request_is_told_why(void **state)
{
    const char *output = run(SERVING "fetch $url/debug/pprof/heap?seconds=0 $url/?pid=x $url/etc;"
                                     "fetch -d x $url/metrics; fetch $url/debug/pprof/symbol");
    assert_string_equal(output,
                        "bad seconds: expected a whole number from 1 to 3600\n"
                        "bad pid: expected a process id\n"
                        "no such path: try /, /metrics, /debug/pprof/heap or /debug/pprof/allocs\n"
                        "this server is read-only: use GET\nnum_symbols: 1\n");
}

static void each_bad_start_is_told_why(void **state)
{
    static const char *const cases[][2] = {
        { "", "give either process ids or --all" },
        { "nginx", "bad process id \"nginx\"" },
        { "5000000", "there is no process 5000000" },
        { "$master --allow-host '*'", "bad --allow-host \"*\"" },
        { "$master --listen 70000", "bad --listen \"70000\"" },
        { "$master --listen ${url#http://}", "Address already in use" },
        { "$server --listen LOCALHOST:0", "nothing to serve in process" },
    };
    const char *line = SERVING;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        line =
            formatted("%s \"$BUILD/profalloc\" serve %s 2>&1 || test $? = 2;", line, cases[i][0]);
    const char *output = run(line);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(output, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(workers_are_summed_and_shown_one_by_one_while_they_live),
        cmocka_unit_test(an_ended_process_is_named_and_has_no_figures),
        cmocka_unit_test(scrapers_see_what_was_allocated_between_their_scrapes),
        cmocka_unit_test(the_reports_show_growth_since_serving_began),
        cmocka_unit_test(a_launcher_that_does_not_run_on_profalloc_is_looked_past),
        cmocka_unit_test(all_finds_a_service_that_starts_later_or_again),
        cmocka_unit_test(beyond_its_limit_all_reads_the_largest_and_says_so),
        cmocka_unit_test(on_loopback_only_known_names_are_answered),
        cmocka_unit_test(neither_arguments_nor_load_addresses_are_served),
        cmocka_unit_test(a_worker_that_is_ending_is_not_called_unreadable),
        cmocka_unit_test(each_bad_request_is_told_why),
        cmocka_unit_test(each_bad_start_is_told_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
