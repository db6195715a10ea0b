/* profalloc report --since, against known figures and against the process's own mark. */
#include "test/profile/command/query/profiles.h"

#include <math.h>

static const struct profalloc_snapshot *growth_since(const char *earlier, const char *notice)
{
    struct outcome outcome =
        PROFALLOC("report", "late.json", "--since", earlier, "-o", "growth.json");
    assert_contains(outcome.errors, notice);
    assert_int_equal(outcome.status, 0);
    return load("growth.json");
}

static const struct profalloc_usage *site_of_size(const struct profalloc_snapshot *snapshot,
                                                  uint64_t size)
{
    for (size_t i = 0; i < snapshot->site_count; i++) {
        if (snapshot->sites[i]->usage->largest_allocated == size)
            return snapshot->sites[i]->usage;
    }
    fail();
    return snapshot->total;
}

static void assert_agrees(const struct profalloc_usage *found, const struct profalloc_usage *own)
{
    const struct profalloc_amount *least = &found->live_since_mark;
    assert_true(found->change.bytes == own->change.bytes);
    assert_true(found->change.count == own->change.count);
    assert_true(found->change.bytes_margin == 0);
    assert_true(found->allocated_since_mark.bytes == own->allocated_since_mark.bytes);
    assert_true(least->bytes <= own->live_since_mark.bytes);
    assert_true(least->bytes + least->bytes_margin >= own->live_since_mark.bytes);
}

static void two_readings_agree_with_a_mark_in_the_process(void **state)
{
    RUN_SHOP(SHOP, "15", EXACT);
    const struct profalloc_snapshot *own = load("late.json");
    const struct profalloc_snapshot *found = growth_since("early.json", "up to 1.46 KiB more");
    assert_true(found->mark_time == load("early.json")->time);
    assert_true(found->total->change.bytes == 5000);
    assert_true(site_of_size(found, 1000)->live_since_mark.bytes == 5000);
    assert_agrees(found->total, own->total);
    assert_int_equal(found->site_count, own->site_count);
    for (size_t i = 0; i < own->site_count; i++) {
        assert_agrees(found->sites[i]->usage, own->sites[i]->usage);
        assert_agrees(found->sites[i]->parts[0]->usage, own->sites[i]->parts[0]->usage);
    }
    for (size_t i = 0; i < own->type_count; i++)
        assert_agrees(found->types[i]->usage, own->types[i]->usage);
    for (size_t i = 0; i < own->thread_count; i++)
        assert_agrees(found->threads[i]->usage, own->threads[i]->usage);
    /* An emulator cannot start a symbolizer, and the command would add a line to say so. */
    assert_gave_up(RUN(.program = BUILT("profalloc"), .directory = ".",
                       .arguments = { "report", "early.json", "--since", "late.json" },
                       .environment = { is_emulated() ? "PROFALLOC_SYMBOLIZER=none" : NULL }),
                   "swap them");
}

static void samples_that_both_readings_hold_add_nothing_to_the_margin(void **state)
{
    RUN_SHOP(SHOP, "3000", "PROFALLOC_SAMPLE_RATE=192k", "PROFALLOC_SEED=1");
    const struct profalloc_amount *own = &site_of_size(load("late.json"), 1000)->change;
    const struct profalloc_amount *found =
        &site_of_size(growth_since("early.json", ""), 1000)->change;
    assert_int_equal(found->samples, own->samples);
    assert_true(found->bytes_margin > 0 && found->bytes_margin <= own->bytes_margin * 1.25);
    /* The line is alone in its size, so the two counts give its growth. */
    assert_true(fabs(found->bytes / (1000 * 1000) - 1) < 0.01);
}

/* As when only the later reading has the inlined frames that spell a type. */
static void a_type_that_only_one_reading_knows_is_no_growth(void **state)
{
    RUN_SHOP(SHOP, "3000", "PROFALLOC_SAMPLE_RATE=192k", "PROFALLOC_SEED=1");
    const struct profalloc_snapshot *alike = growth_since("early.json", "");
    const struct profalloc_usage *plain = site_of_size(alike, 1000), *row = alike->types[0]->usage;
    shell("grep -q orders early.json && sed -i 's/\"name\":\"caf[^,]*,/\"name\":null,/' early.json "
          "&& ! grep -q orders early.json");
    const struct profalloc_snapshot *typed = growth_since("early.json", "");
    assert_memory_equal(&site_of_size(typed, 1000)->change, &plain->change, sizeof plain->change);
    assert_true(typed->types[0]->usage->change.bytes == row->change.bytes);
    assert_true(typed->types[0]->usage->allocated_since_mark.bytes ==
                row->allocated_since_mark.bytes);
}

static void the_totals_of_two_runs_differ_by_their_counts(void **state)
{
    RUN_SHOP(SHOP, "3000", "PROFALLOC_SAMPLE_RATE=4k", "PROFALLOC_SEED=1");
    shell("mv late.json old.json");
    RUN_SHOP(SHOP, "3300", "PROFALLOC_SAMPLE_RATE=4k", "PROFALLOC_SEED=2");
    double both = hypot(load("old.json")->total->live.bytes_margin,
                        load("late.json")->total->live.bytes_margin);
    struct profalloc_amount change = growth_since("old.json", "another run")->total->change;
    assert_true(fabs(change.bytes_margin / both - 1) < 0.01);
    assert_true(fabs(change.bytes - 300 * 1000) < 10000);
}

static void sites_of_two_builds_match_by_name_and_vanished_ones_stay(void **state)
{
    RUN_SHOP(SHOP, "15", EXACT);
    shell("mv late.json old.json");
    RUN_SHOP(SHOP ".next", "15", EXACT);
    const struct profalloc_snapshot *found = growth_since("old.json", "another run");
    assert_int_equal(found->site_count, load("late.json")->site_count + 1);
    assert_true(site_of_size(found, 50000)->change.bytes == 0);
    assert_true(site_of_size(found, 9000)->change.bytes == 7000);
    assert_true(found->total->change.bytes == 0);
    const struct profalloc_site *vanished = found->sites[found->site_count - 1];
    assert_string_equal(vanished->stack->heading->function, "load_legacy");
    assert_true(vanished->usage->change.bytes == -7000 && vanished->usage->live.bytes == 0);
    assert_contains(PROFALLOC("report", "growth.json", "-o", "-").output,
                    "== Growth since the mark");
}

static void a_reused_process_id_is_another_run(void **state)
{
    edit("s/\"start_time\":1/\"start_time\":2/");
    shell("cp heap.json late.json");
    assert_true(growth_since("edited.json", "another run")->total->allocated_since_mark.bytes > 0);
    assert_true(growth_since("heap.json", "")->total->allocated_since_mark.bytes == 0);
}

static void namesakes_that_cannot_be_paired_count_as_one_site(void **state)
{
    /* Another build, in which load_table has a third call in place of load_legacy's. */
    edit("s/\"process_id\":/&1/; s/\"build_id\":\"/&00/g; s/load_legacy/load_table/g");
    shell("mv edited.json late.json");
    const struct profalloc_usage *joined =
        site_of_size(growth_since("heap.json", "another run"), 50000);
    assert_true(joined->live.bytes == 59000 && joined->change.bytes == 7000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_PROFILE(two_readings_agree_with_a_mark_in_the_process),
        WITH_PROFILE(samples_that_both_readings_hold_add_nothing_to_the_margin),
        WITH_PROFILE(a_type_that_only_one_reading_knows_is_no_growth),
        WITH_PROFILE(the_totals_of_two_runs_differ_by_their_counts),
        WITH_PROFILE(sites_of_two_builds_match_by_name_and_vanished_ones_stay),
        WITH_PROFILE(a_reused_process_id_is_another_run),
        WITH_PROFILE(namesakes_that_cannot_be_paired_count_as_one_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
