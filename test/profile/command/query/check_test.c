/* profalloc check passes only what is surely within its budget. */
#include "profile/command/query/budget.h"
#include "test/profile/command/query/profiles.h"

enum { PASSES, FAILS, CANNOT_TELL };

static void assert_verdict(struct outcome outcome, int status, const char *text)
{
    assert_contains(outcome.output, text);
    assert_int_equal(outcome.status, status);
}

static void an_exact_profile_is_judged_to_the_byte(void **state)
{
    assert_verdict(PROFALLOC("check", "heap.json", "--in", "load_table", "--max-live", "52,000"),
                   PASSES, "Within budget: 52000 bytes");
    assert_verdict(PROFALLOC("check", "--in=load_table", "--max-live=51999", "heap.json"), FAILS,
                   "load_table shop.c:");
    assert_verdict(PROFALLOC("check", "heap.json", "--in", "main", "--max-live", "52000"), FAILS,
                   "serve");
    assert_verdict(PROFALLOC("check", "heap.json", "--max-live", " 0.1 mb"), PASSES, "Within");
    assert_verdict(PROFALLOC("check", "heap.json", "--max-live", "100k", "--max-peak", "100k"),
                   FAILS, "work shop.c:");
}

static void what_cannot_be_told_never_passes(void **state)
{
    assert_gave_up(PROFALLOC("check", "heap.json", "--in", "load", "--max-live", "1G"),
                   "no site has \"load\"");
    assert_gave_up(PROFALLOC("check", "absent.json", "--max-live", "1G"), "No such file");
    assert_gave_up(PROFALLOC("check", "heap.json"), "no budget");
    assert_gave_up(PROFALLOC("check", "heap.json", "--max-live", "lots"), "512k");
    edit("s/\"has_gaps\":false/\"has_gaps\":true/");
    assert_verdict(PROFALLOC("check", "edited.json", "--max-live", "1G"), CANNOT_TELL,
                   "sampling was off");
    assert_verdict(PROFALLOC("check", "edited.json", "--max-live", "1"), FAILS, "Over");
    edit("s/\"is_truncated\":false/\"is_truncated\":true/g");
    assert_verdict(PROFALLOC("check", "edited.json", "--in", "serve", "--max-live", "20k"),
                   CANNOT_TELL, "--stack-depth");
}

static void a_sampled_profile_is_judged_with_its_margin(void **state)
{
    RUN_SHOP(SHOP, "3000", "PROFALLOC_SAMPLE_RATE=4k", "PROFALLOC_SEED=1");
    const char *near = formatted("%.0f", load("late.json")->total->live.bytes + 1000);
    for (int i = 0; i < 2; i++) {
        const char *flag = i == 0 ? "--max-live" : "--max-peak";
        assert_verdict(PROFALLOC("check", "late.json", flag, "4M"), PASSES, "likely from");
        assert_verdict(PROFALLOC("check", "late.json", flag, near), CANNOT_TELL, "straddles");
        assert_verdict(PROFALLOC("check", "late.json", flag, "1M"), FAILS, "Over");
    }
    RUN_SHOP(SHOP, "15", "PROFALLOC_SAMPLE_RATE=1T", "PROFALLOC_SEED=1");
    /* No sample was taken, but the allocator has counted the chunks. */
    assert_verdict(PROFALLOC("check", "late.json", "--max-live", "0"), FAILS, "not sampled");
    assert_verdict(PROFALLOC("check", "late.json", "--max-live", "200k"), PASSES, "Within");
}

static void what_no_sample_stands_for_may_be_any_function_s(void **state)
{
    RUN_SHOP(SHOP, "3000", "PROFALLOC_SAMPLE_RATE=4k", "PROFALLOC_SEED=1");
    struct profalloc_snapshot *snapshot = (struct profalloc_snapshot *)load("late.json");
    bool *is_chosen = test_calloc(snapshot->site_count, sizeof *is_chosen);
    assert_int_not_equal(choose_sites(snapshot, "load_table", is_chosen), 0);
    assert_int_equal(judge(snapshot, is_chosen, MEASURE_LIVE, MIB).verdict, WITHIN);
    ((struct profalloc_stack *)snapshot->sites[0]->stack)->is_unsampled = 1;
    assert_int_equal(judge(snapshot, is_chosen, MEASURE_LIVE, MIB).verdict, UNDECIDED);
    test_free(is_chosen);
}

static void a_want_of_memory_gives_no_verdict(void **state)
{
    skip_if_emulated();
    shell("(head -c 1 heap.json; head -c 40000000 /dev/zero | tr '\\0' ' '; tail -c +2 heap.json) "
          ">big.json");
    static const char *const actions[] = { "report", "check --max-live 1G" };
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        const char *line =
            formatted("ulimit -v 30000 && \"$BUILD\"/profalloc %s big.json", actions[i]);
        assert_gave_up(RUN(.shell = line, .directory = "."), "memory");
    }
}

static bool matches(const char *function, const char *typed)
{
    const struct profalloc_frame *frame = &(struct profalloc_frame){ .function = function };
    const struct profalloc_stack stack = { .frames = &frame, .frame_count = 1 };
    const struct profalloc_site *site = &(struct profalloc_site){ .stack = &stack };
    const struct profalloc_snapshot snapshot = {
        .sites = &site, .site_count = 1, .frames = &frame, .frame_count = 1
    };
    return choose_sites(&snapshot, typed, &(bool){ false }) != 0;
}

static void functions_match_as_people_type_them(void **state)
{
    assert_true(matches("load.constprop.0", "load"));
    assert_true(matches("load", "Load"));
    assert_true(matches("load", "load()"));
    assert_true(matches("db::Table<int>::load[abi:cxx11](char const*) const", "Table::load"));
    assert_true(matches("void db::load<int>(int)", "db::load<int>"));
    assert_true(matches("(anonymous namespace)::load(int)", "load"));
    assert_true(matches("db::load(int)", "load(int)"));
    assert_true(matches("Less::operator()(int)", "Less::operator()"));
    assert_false(matches("db::load(long)", "load(int)"));
    assert_false(matches("reload", "load"));
    assert_false(matches("load::other(load)", "load"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_PROFILE(an_exact_profile_is_judged_to_the_byte),
        WITH_PROFILE(what_cannot_be_told_never_passes),
        WITH_PROFILE(a_sampled_profile_is_judged_with_its_margin),
        WITH_PROFILE(what_no_sample_stands_for_may_be_any_function_s),
        WITH_PROFILE(a_want_of_memory_gives_no_verdict),
        cmocka_unit_test(functions_match_as_people_type_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
