/* The live profile of snapshots built by hand: its line shapes, where it stops, what it admits. */
#include "test/profile/report/text/fixture.h"
#include "test/profile/report/text/reading.h"

#include <limits.h>

static const char *profile_of(const struct fake *fake, unsigned percent)
{
    pfa_write_profile(open_fake_report(fake), percent);
    return captured();
}

static size_t sites_shown(const struct fake *fake, unsigned percent)
{
    return count_occurrences(profile_of(fake, percent), " byte(s) (");
}

static struct fake *three_sites(void)
{
    struct fake *fake = new_fake(3);
    add_site(fake, "load_table", 600000, 6);
    add_site(fake, "parse", 305000, 300);
    add_site(fake, "greet", 95000, 1);
    return fake;
}

static void lines_are_those_of_address_sanitizer(void **state)
{
    assert_string_equal(
        profile_of(three_sites(), 50),
        "Live Heap Allocations: 1000000 bytes from 307 allocations; showing top 50% [977 KiB]\n"
        "Figures are exact: every allocation was recorded.\n"
        "600000 byte(s) (60%) in 6 allocation(s) [586 KiB]\n"
        "    #0 0x11a9 in load_table src/table.c:41\n"
        "    #1 0x1230 in main src/main.c:12\n"
        "\n"
        "(2 more site(s) left out, which hold 391 KiB)\n\n");
}

static void it_stops_after_the_site_that_passes_the_share(void **state)
{
    struct fake *fake = three_sites();
    assert_int_equal(sites_shown(fake, 59), 1);
    assert_int_equal(sites_shown(fake, 60), 2);
    assert_int_equal(sites_shown(fake, 90), 2);
    assert_int_equal(sites_shown(fake, 91), 3);
}

static void zero_shows_one_site_and_a_hundred_shows_even_the_empty(void **state)
{
    struct fake *fake = new_fake(301);
    for (int i = 0; i < 300; i++)
        add_site(fake, formatted("small_%d", i), 8, 1);
    add_site(fake, "empty", 0, 1);
    assert_int_equal(sites_shown(fake, 0), 1);
    assert_int_equal(sites_shown(fake, 100), 301);
    assert_int_equal(sites_shown(fake, UINT_MAX), 301);
}

static void a_heap_of_no_bytes_has_no_shares(void **state)
{
    struct fake *fake = new_fake(1);
    assert_contains(profile_of(fake, 70), ": 0 bytes from 0 allocations; showing top 70%");
    add_site(fake, "empty", 0, 2);
    assert_contains(profile_of(fake, 70), "\n0 byte(s) (0%) in 2 allocation(s)");
}

static void estimates_have_margins_and_few_samples_make_them_rough(void **state)
{
    struct fake *fake = three_sites();
    make_sampled(fake, 10);
    const char *text = profile_of(fake, 0);
    assert_contains(text, "top 0% [977 KiB +/- 97.7 KiB; count +/- 31; 30 sample(s)]\n");
    assert_contains(text, "allocation(s) [586 KiB +/- ~58.6 KiB; count +/- ~1; 10 sample(s)]\n");
    assert_contains(text, "sampled estimates (rate 512 KiB)");
    assert_contains(text, "95% margin");
    assert_lacks(text, "exact");
}

static void a_few_heavy_samples_among_many_make_a_margin_rough(void **state)
{
    assert_string_equal(pfa_roughness(&(struct profalloc_amount){ 1000, 50, 300, 9, 50 }), "");
    assert_string_equal(pfa_roughness(&(struct profalloc_amount){ 1000, 50, 700, 9, 50 }), "~");
}

static void no_sample_is_not_taken_for_an_empty_heap(void **state)
{
    struct fake *fake = new_fake(0);
    make_sampled(fake, 0);
    assert_contains(profile_of(fake, 100), "up to 1.50 MiB can go unseen");
}

static void it_says_what_was_not_recorded(void **state)
{
    struct fake *fake = three_sites();
    assert_lacks(profile_of(fake, 0), "Warning");
    fake->snapshot.is_exact = 0;
    fake->snapshot.has_gaps = 1;
    fake->snapshot.lost_samples = 4;
    fake->snapshot.lost_stacks = 5;
    const char *text = profile_of(fake, 0);
    assert_contains(text, "exact for the allocations that were recorded");
    assert_contains(text, "sampling was off for a time");
    assert_contains(text, "4 sample(s) were lost");
    assert_contains(text, "stacks of 5 sample(s) were lost");

    fake = new_fake(0);
    fake->snapshot.is_exact = 0;
    fake->snapshot.sample_rate = 0;
    assert_contains(profile_of(fake, 0), "sampling is off");
    assert_lacks(profile_of(fake, 0), "exact");
}

static void a_frame_shows_whatever_is_known_of_it(void **state)
{
    struct fake *fake = new_fake(1);
    struct fake_site *site = add_site(fake, "load", 8, 1);
    site->frame.is_inlined = 1;
    assert_contains(profile_of(fake, 0), "#0 0x11a9 in load src/table.c:41 [inlined]\n");
    site->frame.is_inlined = 0;
    site->frame.file = NULL;
    assert_contains(profile_of(fake, 0), "#0 0x11a9 in load (/bin/server+0x1a9)\n");
    site->frame.function = NULL;
    fake->module.is_unloaded = 1;
    assert_contains(profile_of(fake, 0), "#0 0x11a9  (/bin/server+0x1a9) [unloaded server]\n");
    site->frame.module = NULL;
    assert_contains(profile_of(fake, 0), "#0 0x11a9  (<unknown module>)\n");
}

static void a_stack_says_when_it_was_cut_or_lost(void **state)
{
    struct fake *fake = new_fake(1);
    struct fake_site *site = add_site(fake, "load", 8, 1);
    site->stack.is_truncated = 1;
    assert_contains(profile_of(fake, 0), "main.c:12\n    (stack cut here: this frame's caller");
    site->stack.is_too_deep = 1;
    assert_contains(profile_of(fake, 0),
                    "(stack cut here: it is deeper than PROFALLOC_STACK_DEPTH");
    site->stack = (struct profalloc_stack){ 0 };
    assert_contains(profile_of(fake, 0), "[8 B]\n    (the stack was not kept)\n");
}

static void a_frame_keeps_a_name_of_any_length(void **state)
{
    struct fake *fake = new_fake(2);
    const char *name = formatted("f%0100000d", 1);
    add_site(fake, name, 16, 1);
    add_site(fake, "after", 8, 1);
    const char *text = profile_of(fake, 100);
    assert_non_null(strstr(text, formatted(" in %s src/table.c:41\n", name)));
    assert_contains(text, "#0 0x11a9 in after src/table.c:41\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_those_of_address_sanitizer),
        cmocka_unit_test(it_stops_after_the_site_that_passes_the_share),
        cmocka_unit_test(zero_shows_one_site_and_a_hundred_shows_even_the_empty),
        cmocka_unit_test(a_heap_of_no_bytes_has_no_shares),
        cmocka_unit_test(estimates_have_margins_and_few_samples_make_them_rough),
        cmocka_unit_test(a_few_heavy_samples_among_many_make_a_margin_rough),
        cmocka_unit_test(no_sample_is_not_taken_for_an_empty_heap),
        cmocka_unit_test(it_says_what_was_not_recorded),
        cmocka_unit_test(a_frame_shows_whatever_is_known_of_it),
        cmocka_unit_test(a_stack_says_when_it_was_cut_or_lost),
        cmocka_unit_test(a_frame_keeps_a_name_of_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
