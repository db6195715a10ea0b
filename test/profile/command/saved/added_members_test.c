/* What JSON gained after the first release survives reading, writing and growth. */
#include "profile/inspect/snapshot/command_results.h"
#include "test/profile/command/query/profiles.h"

#define AMOUNT(bytes) \
    "{\"bytes\":" #bytes ",\"count\":1,\"bytes_margin\":0,\"count_margin\":0,\"samples\":1}"
#define SCAN                                                                                      \
    "\"scan\":{\"stopped_seconds\":0.25,\"live\":{\"bytes\":900,\"chunks\":9},"                   \
    "\"unreachable\":{\"bytes\":300,\"chunks\":3},\"directly_unreachable\":{\"bytes\":100,"       \
    "\"chunks\":1},\"ignored\":{\"bytes\":64,\"chunks\":2},\"perhaps_ignored_bytes\":16,"         \
    "\"perhaps_not_ignored_bytes\":32,\"has_cleared_chunks\":true,\"unseen\":\"a ring\","         \
    "\"cycles\":[{\"path\":\"A::b to A\",\"is_guess\":true,\"count\":2,\"leaked\":{\"bytes\":96," \
    "\"chunks\":2},\"chain\":[" STEP "]}],\"field_advice\":\"install gdb\"},"
#define HOST                                                                                       \
    "\"host\":{\"cgroup_limit\":9,\"cgroup_used\":8,\"has_ended\":true,\"was_killed\":false,"      \
    "\"are_descendants\":true,\"processes\":[{\"process_id\":7,\"program\":\"cat\",\"resident\":"  \
    "6,"                                                                                           \
    "\"live\":5,\"resident_change\":-4,\"live_change\":3,\"has_ended\":false,\"was_killed\":true}" \
    "]},"
#define HOLDER_START(name, shares, chain)                                                      \
    "{\"name\":\"" name "\",\"kind\":\"field\",\"type\":\"char*\",\"is_guess\":true,"          \
    "\"path\":\"a.b\",\"retained\":600,\"chunks\":6,\"shares\":[" shares "],\"chain\":[" chain \
    "],\"holders\":["
#define SHARE(site, bytes) "{\"site\":" #site ",\"amount\":" AMOUNT(bytes) "}"
#define STEP "{\"offset\":8,\"address\":\"0x7f10\",\"size\":32,\"name\":null,\"field\":\"A::b\"}"
#define HOLDERS                                                \
    "\"holders\":[" HOLDER_START("cache", SHARE(0, 500), STEP) \
        HOLDER_START("entry", SHARE(0, 300) "," SHARE(1, 20) "," SHARE(2, 10), "") "]}]}],"
#define MAPPING_SITE                                                       \
    "\"mapped\":8192,\"resident\":4096,\"count\":2,\"resident_change\":0," \
    "\"stack\":{\"id\":77,\"is_truncated\":true,"                          \
    "\"is_folded\":false,\"is_too_deep\":true,\"is_unsampled\":false,"     \
    "\"frames\":[0,1],\"heading\":0,\"origin\":1}}],"
#define OUTSIDE "\"stacks\":1,\"files\":2,\"shared\":0,\"anonymous\":4"
#define UNREACHABLE "\"unreachable\":" AMOUNT(290) ",\"directly_unreachable\":" AMOUNT(90) ","

/* Leaves a heap.json that has every member, and the first release's as old.json. */
static void add_members(void)
{
    edit("s/\"sites\":/" HOST SCAN HOLDERS "\"mapping_sites\":[{" MAPPING_SITE "&/;"
         "s/\"untouched\":/" OUTSIDE ",&/; s/\"smallest_live\":/" UNREACHABLE "&/g;"
         "s/\"has_gaps\":/\"is_from_core\":true,\"folded_samples\":5,&/;"
         "s/\"is_truncated\":false/\"is_truncated\":true,\"is_folded\":true/");
    shell("mv heap.json old.json && mv edited.json heap.json");
}

static void assert_has_added_members(const char *path)
{
    static const char *const members[] = {
        HOST,
        SCAN,
        HOLDERS,
        MAPPING_SITE,
        OUTSIDE,
        UNREACHABLE,
        "\"is_from_core\":true",
        "\"folded_samples\":5",
        "\"is_folded\":true",
    };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        assert_contains(read_file(path, NULL), members[i]);
}

static void a_round_trip_loses_nothing(void **state)
{
    add_members();
    assert_int_equal(PROFALLOC("report", "heap.json", "-o", "again.json").status, 0);
    assert_has_added_members("again.json");
}

static void what_an_old_file_lacks_is_unknown(void **state)
{
    const struct profalloc_stack *stack = load("heap.json")->sites[0]->stack;
    assert_ptr_equal(stack->origin, stack->heading);
    const struct profalloc_usage *total = load("heap.json")->total;
    assert_true(total->unscaled_live.bytes == 77288 && total->unscaled_allocated.bytes == 178788);
    assert_int_equal(PROFALLOC("report", "heap.json", "-o", "again.json").status, 0);
    const char *again = read_file("again.json", NULL);
    assert_contains(again, "\"anonymous\":null},\"scan\":null,\"holders\":[],");
    assert_contains(again, "\"unreachable\":null,\"directly_unreachable\":null");
    assert_contains(again, "\"mapping_sites\":[]");
}

static void growth_keeps_the_later_scan_and_a_folded_stack_is_its_own_site(void **state)
{
    add_members();
    edit("s/,\"is_folded\":true//");
    assert_int_equal(
        PROFALLOC("report", "heap.json", "--since", "edited.json", "-o", "growth.json").status, 0);
    assert_has_added_members("growth.json");
    assert_int_equal(load("growth.json")->site_count, load("heap.json")->site_count + 1);
    assert_int_equal(
        PROFALLOC("report", "old.json", "--since", "heap.json", "-o", "growth.json").status, 0);
    assert_null(load("growth.json")->scan);
}

static void sites_that_growth_joins_become_one_share(void **state)
{
    /* Another build, in which load_table has a third call in place of load_legacy's. */
    edit("s/\"process_id\":/&1/; s/\"build_id\":\"/&00/g; s/load_legacy/load_table/g;"
         "s/\"smallest_live\":/" UNREACHABLE "&/g; s/\"sites\":/" SCAN "\"holders\":[" HOLDER_START(
             "cache", SHARE(1, 400) "," SHARE(0, 300) "," SHARE(2, 200), "") "]}],&/");
    assert_int_equal(
        PROFALLOC("report", "edited.json", "--since", "heap.json", "-o", "growth.json").status, 0);
    const struct holder *holder = load("growth.json")->scan->holders[0];
    assert_int_equal(holder->share_count, 2);
    assert_true(holder->shares[0]->amount.bytes == 500);
    assert_true(holder->shares[0]->site->usage->live.bytes == 59000);
    assert_true(holder->shares[0]->site->usage->unreachable.bytes == 3 * 290);
}

static void damage_to_them_gets_one_line_with_the_cause(void **state)
{
    static const char *const cases[][2] = {
        { "s/\"site\":2,\"amount/\"site\":99,\"amount/", "refers to site 99" },
        { "s/\"origin\":1/\"origin\":2/", "\"origin\" is not one of" },
        { "s/\"scan\":/\"other\":/", "but no \"scan\"" },
        { "s/\"retained\":600,//", "this holder lacks \"retained\"" },
        { "s/\"holders\":\\[\\]/\"holders\":[@]/; s/@/@@@@@@@@/; s/@{8}/&&&&/;"
          "s/@/" HOLDER_START("deep", "", "") "/g",
          "nested more than 64" },
    };
    add_members();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        edit(cases[i][0]);
        assert_gave_up(PROFALLOC("report", "edited.json"), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_PROFILE(a_round_trip_loses_nothing),
        WITH_PROFILE(what_an_old_file_lacks_is_unknown),
        WITH_PROFILE(growth_keeps_the_later_scan_and_a_folded_stack_is_its_own_site),
        WITH_PROFILE(sites_that_growth_joins_become_one_share),
        WITH_PROFILE(damage_to_them_gets_one_line_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
