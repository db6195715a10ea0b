/* The full and the brief report of snapshots built by hand, and the tables printed on their own. */
#include "test/profile/report/text/fixture.h"
#include "test/profile/report/text/reading.h"

#include <stdlib.h>

enum { SCREEN_LINES = 24 };

/* Has figures for every section, each of which ranks the sites in its own order. */
static struct fake *busy_heap(size_t site_count, size_t thread_count)
{
    struct fake *fake = new_fake(site_count);
    fake->snapshot.mark_time = 30;
    fake->memory = (struct profalloc_memory){ 21 * MIB, 6 * MIB, 5 * MIB, 4 * MIB,
                                              3 * MIB,  2 * MIB, MIB,     .untouched = 7 * MIB };
    uint64_t seed = 1;
    for (size_t i = 0; i < site_count; i++) {
        if (i < thread_count)
            add_thread(fake, "worker", fake->latest_thread);
        struct fake_site *site =
            add_site(fake, formatted("work<%zu>", i), (double)(site_count - i) * 2000, 10);
        site->usage.change.bytes = (double)(next_random(&seed) % MIB) + 1;
        site->usage.pinned.bytes = (double)(next_random(&seed) % MIB) + 1;
        site->usage.allocated.count += (double)(next_random(&seed) % MIB);
        add_peak(fake, site, 1);
    }
    return fake;
}

static void the_summary_fits_one_screen(void **state)
{
    struct fake *fake = busy_heap(100, 10);
    make_sampled(fake, 1);
    fake->snapshot.has_gaps = 1;
    const char *summary = between(text_of(pfa_format_text, fake), "profalloc:", "\n\n== ");
    assert_in_range(count_occurrences(summary, "\n"), 15, SCREEN_LINES);
    assert_contains(summary, "heap of server --fast (process 77) after 1.50 min\n");
    assert_contains(summary, "Live:       10100000 bytes (9.63 MiB +/- 986 KiB) in 1000 +/- 100 ");
    assert_contains(summary, "21 MiB = 6 MiB live (7 MiB more is not resident) + 5 MiB rounding\n");
}

static void a_long_command_keeps_the_name_of_its_program(void **state)
{
    struct fake *fake = new_fake(0);
    fake->snapshot.command = formatted("/%0100d/server --data /%0100d", 1, 2);
    assert_contains(text_of(pfa_format_text, fake), "heap of server --data /...0");
}

static void a_huge_heap_gets_a_short_report_that_says_what_it_left_out(void **state)
{
    struct fake *fake = busy_heap(50000, 10000);
    const char *text = text_of(pfa_format_text, fake);
    assert_in_range(count_occurrences(text, "\n"), 500, 3000);
    assert_contains(text, "(49950 more site(s) left out");
    assert_contains(text, "(49950 more site(s) that reached it left out");
    assert_contains(text, " (9950 other thread(s))\n");
    assert_contains(text, "(49950 smaller type(s) left out)");
    assert_in_range(count_occurrences(text_of(pfa_format_brief_text, fake), "\n"), 20, 40);
}

static void each_site_in_a_table_has_its_stack_in_the_report(void **state)
{
    const char *text = text_of(pfa_format_text, busy_heap(500, 3));
    assert_contains(text, "== Stacks of the other sites");
    for (const char *next = text; (next = strstr(next, " S")); next++) {
        long number = strtol(next + 2, NULL, 10);
        if (number != 0 && !strstr(text, formatted(" S%ld\n    #0 ", number)))
            assert_contains(text,
                            formatted("S%ld work<%ld> table.c:41\n    #0 ", number, number - 1));
    }
}

static void sites_of_one_line_are_told_apart_by_their_callers(void **state)
{
    struct fake *fake = new_fake(3);
    struct fake_site *first = add_site(fake, "add_node", 3000, 1);
    add_site(fake, "add_node", 2000, 1);
    struct fake_site *parse = add_site(fake, "parse", 1500, 1);
    parse->frame.line = 70;
    first->frames[1] = &parse->frame;
    const char *text = text_of(pfa_format_text, fake);
    assert_contains(text, " S1 add_node table.c:41 <- parse table.c:70\n");
    assert_contains(text, " S2 add_node table.c:41 <- main main.c:12\n");
    assert_contains(text, " S3 parse table.c:70\n");
}

static void the_brief_report_shows_a_long_stack_from_its_origin(void **state)
{
    struct fake *fake = new_fake(1);
    struct fake_site *site = add_site(fake, "load", 2000, 1);
    fake->main_frame.function = "walk";
    const struct profalloc_frame *frames[120];
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        frames[i] = i == 9 ? &site->frame : &fake->main_frame;
    site->stack.frames = frames;
    site->stack.frame_count = COUNT_OF(frames);
    const char *text = text_of(pfa_format_brief_text, fake);
    assert_contains(text, "first:\n    #9 0x11a9 in load src/table.c:41\n    #10 0x1230 in walk");
    assert_contains(text, "#14 0x1230 in walk src/main.c:12\n    (105 outer frame(s) left out)\n");
    assert_matches(text_of(pfa_format_text, fake), "^    #99 0x1230 .*\n    #100 0x1230 ");
}

static void sections_without_figures_are_left_out(void **state)
{
    struct fake *fake = new_fake(1);
    assert_lacks(text_of(pfa_format_text, fake), "==");
    add_site(fake, "work", 2000, 1);
    const char *text = text_of(pfa_format_text, fake);
    assert_contains(text, "== Totals ==");
    assert_lacks(text, "Growth");
    assert_lacks(text, "Peak");
    assert_lacks(text, "+/-");
}

static void a_sampled_peak_has_margins_and_extremes_a_warning(void **state)
{
    struct fake *fake = busy_heap(3, 1);
    assert_lacks(text_of(pfa_format_text, fake), "among the samples");
    make_sampled(fake, 40);
    fake->total.at_peak = (struct profalloc_amount){ 12 * KIB, 30, 300, 1, 120 };
    const char *text = text_of(pfa_format_text, fake);
    assert_contains(text, "\nPeak:       12288 bytes (12 KiB +/- 300 B) after 1 s\n");
    assert_contains(squeezed(between(text, "== Peak", "\n== ")), " 12 KiB 300 B 30 1 100% --total");
    assert_contains(between(text, "== Totals", "\n== "), "there can be smaller ones");
    assert_contains(squeezed(text), "\n 6000 5.86 KiB 600 B 10 1 0 0 S1 work<0> table.c:41\n");
}

static void a_figure_with_no_sample_claims_no_margin(void **state)
{
    struct fake *fake = busy_heap(1, 1);
    make_sampled(fake, 40);
    fake->total.live = fake->total.live_since_mark = (struct profalloc_amount){ 0 };
    const char *text = squeezed(text_of(pfa_format_text, fake));
    assert_contains(text, "Live: none sampled\n");
    assert_contains(text, "Still live: none sampled");
    assert_contains(text, "--total-- [none sampled]");
    assert_contains(between(text, "== Threads", "--total--"), "\n 0 0 B - 0 - ");
    assert_lacks(text, "+/- 0");
}

static void samples_that_were_certain_do_not_vouch_for_the_rest(void **state)
{
    struct fake *fake = busy_heap(1, 1);
    make_sampled(fake, 40);
    fake->total.live = (struct profalloc_amount){ .bytes = 2048, .count = 40, .samples = 40 };
    const char *text = text_of(pfa_format_text, fake);
    assert_contains(text, "(2 KiB) in 40 allocation(s)");
    assert_lacks(text, "~0");
    fake->total.live = (struct profalloc_amount){ 20 * MIB, 1, 1, 0, 1 };
    assert_lacks(text_of(pfa_format_text, fake), "~1 B");
    assert_contains(text, "up to 1.50 MiB more can be live unseen");
    fake->total.live.bytes_margin = MIB;
    assert_lacks(text_of(pfa_format_text, fake), "unseen");
}

static void a_peak_that_a_child_inherited_names_the_parent(void **state)
{
    struct fake *fake = busy_heap(1, 0);
    fake->snapshot.peak_process_id = 76;
    assert_contains(text_of(pfa_format_text, fake), "1.000000 s in process 76, before the fork\n");
}

static void no_name_can_forge_a_line(void **state)
{
    const char *name = "x\nforged\033[2J";
    struct fake *fake = new_fake(2);
    fake->snapshot.command = fake->module.path = name;
    fake->module.is_unloaded = 1;
    add_thread(fake, name, add_thread(fake, name, NULL));
    struct fake_site *site = add_site(fake, name, 2000, 1);
    site->frame.file = name;
    fake->main_frame.file = NULL;
    add_peak(fake, site, 1);
    const char *text = text_of(pfa_format_text, fake);
    assert_contains(text, "x\\x0aforged\\x1b[2J");
    assert_lacks(text, "\nforged");
    assert_lacks(text, "\033");
}

static void types_below_the_cutoff_share_a_row(void **state)
{
    struct fake *fake = new_fake(4);
    add_site(fake, "struct node", 4800, 100);
    struct fake_site *untagged = add_site(fake, NULL, 1000, 9);
    untagged->type.size_class = 112;
    add_site(fake, "parser", 999, 1);
    add_site(fake, "request", 1, 1);
    pfa_write_types(open_fake_report(fake), PROFALLOC_LIVE, 1000);
    assert_contains(captured(),
                    "Allocation profile (sizes in bytes, cutoff = 1000 bytes): live, 6.64 KiB\n"
                    "  Size  Instances  Average  Name\n"
                    "  4800        100       48  struct node\n"
                    "  1000          9      111  (untagged, size class 112)\n"
                    "  1000          2      500  (2 smaller type(s) left out)\n"
                    "  6800        111       61  --total--\n");
}

static void margins_of_a_sum_add_as_squares(void **state)
{
    struct fake *fake = new_fake(3);
    add_site(fake, "large", 9000, 1);
    add_site(fake, "a", 4000, 400);
    add_site(fake, "b", 3000, 300);
    make_sampled(fake, 15);
    pfa_write_types(open_fake_report(fake), PROFALLOC_LIVE, 5000);
    assert_contains(captured(), "left out)  [6.84 KiB +/- 500 B; count +/- 50]\n");
}

static void a_margin_that_is_wider_than_its_figure_is_a_bound(void **state)
{
    struct fake *fake = busy_heap(1, 0);
    make_sampled(fake, 40);
    fake->total.live.count_margin = 64000;
    const char *text = squeezed(text_of(pfa_format_text, fake));
    assert_contains(text, " in 10 allocation(s), at most 64010\n");
    assert_contains(text, "; count at most 64010");
    assert_contains(text, " 10 max 64010 ");
    assert_lacks(text, "64000");
    fake->total.live.bytes_margin = 1e300;
    assert_contains(text_of(pfa_format_text, fake), " at most 18446744073709551615 EiB");
}

static void no_row_is_said_to_reach_far_past_its_total(void **state)
{
    struct fake *fake = new_fake(1);
    struct fake_site *site = add_site(fake, "only", 749 * KIB, 749);
    make_sampled(fake, 1);
    fake->total.live.bytes_margin = KIB;
    site->usage.live.bytes_margin = 838 * KIB;
    const char *text = squeezed(text_of(pfa_format_text, fake));
    assert_contains(text, " 749 KiB max 750 KiB ");
    assert_contains(text, "[749 KiB, at most 750 KiB; ");
    assert_lacks(text, "1.55 MiB");
    site->usage.live.bytes_margin = 600 * KIB;
    assert_contains(squeezed(text_of(pfa_format_text, fake)), " 749 KiB min 149 KiB ");
    site->usage.live.bytes_margin = 100 * KIB;
    assert_contains(squeezed(text_of(pfa_format_text, fake)), " 749 KiB ~100 KiB ");
}

static void no_more_is_live_since_the_mark_than_is_live(void **state)
{
    struct fake *fake = new_fake(1);
    struct profalloc_usage *usage = &add_site(fake, "pages", 2000000, 2000)->usage;
    make_sampled(fake, 40);
    usage->live.count_margin = 39;
    usage->live_since_mark = usage->live;
    usage->live_since_mark.count_margin = 5957;
    fake->total.live_since_mark = usage->live_since_mark;
    pfa_write_types(open_fake_report(fake), PROFALLOC_LIVE_SINCE_MARK, 0);
    assert_contains(captured(), "; count at most 2039]\n");
}

static void an_unknown_view_is_refused(void **state)
{
    pfa_write_types(open_fake_report(new_fake(0)), (enum profalloc_view)4, 0);
    assert_string_equal(captured(), "profalloc: 4 is not an enum profalloc_view\n");
}

static void threads_are_introduced_once_and_ancestors_on_request(void **state)
{
    struct fake *fake = new_fake(4);
    struct fake_thread *pool = add_thread(fake, "pool", NULL);
    for (int i = 0; i < 2; i++) {
        struct fake_thread *worker = add_thread(fake, i == 0 ? "io" : "", pool);
        worker->thread.created_at = &add_site(fake, "spawn", 2000, 1)->stack;
    }
    pfa_write_threads(open_fake_report(fake), false);
    const char *text = captured();
    assert_contains(text, "\nThread T2 (io) created by T1 (pool) here:\n    #0 0x11a9 in spawn ");
    assert_contains(text, "\nThread T3 created by T1 (pool) here:\n");
    assert_int_equal(count_occurrences(text, "\nThread T"), 2);

    pfa_write_threads(open_fake_report(fake), true);
    text = captured();
    assert_contains(text, "\nThread T1 (pool) created by unknown thread\n");
    assert_int_equal(count_occurrences(text, "\nThread T"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_fits_one_screen),
        cmocka_unit_test(a_long_command_keeps_the_name_of_its_program),
        cmocka_unit_test(a_huge_heap_gets_a_short_report_that_says_what_it_left_out),
        cmocka_unit_test(each_site_in_a_table_has_its_stack_in_the_report),
        cmocka_unit_test(sites_of_one_line_are_told_apart_by_their_callers),
        cmocka_unit_test(the_brief_report_shows_a_long_stack_from_its_origin),
        cmocka_unit_test(sections_without_figures_are_left_out),
        cmocka_unit_test(a_sampled_peak_has_margins_and_extremes_a_warning),
        cmocka_unit_test(a_figure_with_no_sample_claims_no_margin),
        cmocka_unit_test(samples_that_were_certain_do_not_vouch_for_the_rest),
        cmocka_unit_test(a_peak_that_a_child_inherited_names_the_parent),
        cmocka_unit_test(no_name_can_forge_a_line),
        cmocka_unit_test(types_below_the_cutoff_share_a_row),
        cmocka_unit_test(margins_of_a_sum_add_as_squares),
        cmocka_unit_test(a_margin_that_is_wider_than_its_figure_is_a_bound),
        cmocka_unit_test(no_row_is_said_to_reach_far_past_its_total),
        cmocka_unit_test(no_more_is_live_since_the_mark_than_is_live),
        cmocka_unit_test(an_unknown_view_is_refused),
        cmocka_unit_test(threads_are_introduced_once_and_ancestors_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
