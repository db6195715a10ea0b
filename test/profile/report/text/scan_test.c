/* The leaks and the holders of a scan built by hand, in the short and the full report. */
#include "profile/inspect/snapshot/command_results.h"
#include "test/profile/report/text/fixture.h"
#include "test/profile/report/text/reading.h"

static struct fake *fake;
static struct fake_site *strings, *nodes;
static struct profalloc_scan scan;

static struct holder_share share;
static const struct holder_share *const shares[] = { &share };
static const struct chain_step table = { 8, 0x7000, 4096, NULL, NULL },
                               entry = { 24, 0x9000, 64, "Item", NULL };
static const struct chain_step *const chain[] = { &table, &entry };
static const struct holder items = {
    "vtable", "Item", 6 * MIB, 900, .chain = chain, .step_count = 2
};
static const struct holder crumbs = { "type", "crumb", 64 * KIB, .chunks = 2 };
static const struct holder *const parts[] = { &items, &crumbs };
static const struct holder cache = { "global", "cache", 7 * MIB, 1000,  shares,
                                     1,        chain,   1,       parts, .holder_count = 2 };
static const struct holder both = { "shared", "left, right",  MIB,
                                    10,       .chain = chain, .step_count = 1 };
static const struct holder *const roots[] = { &cache, &both };

/* The site that leaks most does so only through the other. */
static int scan_a_heap(void **state)
{
    fake = new_fake(3);
    struct fake_site *kept = add_site(fake, "remember", 8 * MIB, 1010);
    strings = add_site(fake, "copy_name", 3 * MIB, 100);
    nodes = add_site(fake, "new_node", MIB, 100);
    strings->frame.line = 5;
    nodes->frame.line = 6;
    make_sampled(fake, 40);
    strings->usage.unreachable = strings->usage.live;
    nodes->usage.unreachable = nodes->usage.directly_unreachable = nodes->usage.live;
    fake->total.unreachable.samples = 80;
    share = (struct holder_share){ &kept->site, { 6 * MIB, 1000, MIB, 100, 40 } };
    scan = (struct profalloc_scan){ 0.25,
                                    { 12 * MIB, 1210 },
                                    { 4 * MIB, 200 },
                                    { MIB, 100 },
                                    .has_cleared_chunks = true,
                                    .holders = roots,
                                    .holder_count = 2 };
    fake->snapshot.scan = &scan;
    return 0;
}

static const char *text(format_function *format)
{
    return squeezed(text_of(format, fake));
}

static void the_short_report_leads_with_direct_leaks(void **state)
{
    assert_matches(
        text(pfa_format_brief_text),
        "min\n\n4 MiB leaked: .* 200 allocation\\(s\\),\nexactly 4194304 usable bytes.*\n"
        ".*\n.*\n 1 MiB 102 KiB 100% 100 new_node table.c:6\n.*\n #0 .* new_node .*\n #1 .*\n"
        "Leaked indirectly.*\n.*\n 3 MiB 307 KiB 100% 100 copy_name table.c:5\n");
    assert_contains(text(pfa_format_brief_text), "The process was stopped for 250 ms");
}

static void the_full_report_has_each_leaks_stack(void **state)
{
    assert_matches(between(text(pfa_format_text), "== Leaks", "\n== "),
                   "^Directly: 1048576 usable .* 100 chunk.*\nIndirectly: 3145728 usable (.*\n)*"
                   "Direct leak of 1048576 bytes \\(1 MiB \\+/- 102 KiB\\) .*\n #0 .* new_node "
                   "(.*\n)*Indirect leak of 3145728 bytes .*\n #0 .* copy_name ");
}

static void holders_have_their_sites_chains_and_deeper_levels(void **state)
{
    assert_contains(text_of(pfa_format_brief_text, fake),
                    "8 MiB can be reached. What holds on to it:\n"
                    "  Holds  Share  Count  Holder\n"
                    "  7 MiB    87%   1000  global cache, from remember table.c:41\n"
                    "  6 MiB    75%    900    objects of class Item\n"
                    "  1 MiB    12%     10  shared by left, right\n"
                    "  One way to the first: cache +8 -> 0x7000 (4 KiB)\n");
    assert_contains(text_of(pfa_format_text, fake),
                    "\nglobal cache: 7340032 usable bytes (7 MiB) in 1000 chunk(s)\n"
                    "  6 MiB +/- 1 MiB from S1 remember table.c:41\n"
                    "  For example: cache +8 -> 0x7000 (4 KiB)\n"
                    "    objects of class Item: 6291456 usable bytes (6 MiB) in 900 chunk(s)\n"
                    "      For example: cache +8 -> 0x7000 (4 KiB) +24 -> 0x9000 (64 B, Item)\n"
                    "    chunks of type crumb: 65536 ");
    assert_contains(text(pfa_format_text), " 10 chunk(s)\n For example: its first root +8 -> ");
}

static void the_short_report_skips_levels_that_add_nothing(void **state)
{
    const struct holder *buckets = &(struct holder){ "size", "48-byte chunks", 7 * MIB,
                                                     1000,   .holders = parts, .holder_count = 2 };
    struct holder root = cache;
    root.holders = &buckets;
    root.holder_count = scan.holder_count = 1;
    scan.holders = (const struct holder *[]){ &root };
    assert_contains(text_of(pfa_format_brief_text, fake),
                    "table.c:41\n  6 MiB    75%    900    objects of");
    assert_contains(text(pfa_format_text), "\n 48-byte chunks: ");
}

static void a_leak_without_a_sample_is_still_told(void **state)
{
    strings->usage.unreachable = nodes->usage.unreachable = nodes->usage.directly_unreachable =
        fake->total.unreachable = (struct profalloc_amount){ 0 };
    assert_contains(text(pfa_format_brief_text), "4194304 usable bytes.\nNone was sampled");
    assert_contains(text(pfa_format_brief_text), "profalloc run --rate 1 --leaks -- server");
}

static void the_total_is_exact_only_if_nothing_can_hide_or_fake_a_leak(void **state)
{
    scan.has_cleared_chunks = false;
    assert_contains(text(pfa_format_brief_text), "\nat least 4194304 usable");
    assert_contains(text(pfa_format_text), "Stale pointers");
    assert_lacks(text(pfa_format_text), "exact");
    scan.ignored = (struct chunk_count){ 2048, 3 };
    assert_contains(text(pfa_format_brief_text),
                    "ignored: 2048 usable bytes (2 KiB) in 3 chunk(s).\n");
    scan.perhaps_ignored_bytes = 1024;
    assert_matches(text(pfa_format_brief_text),
                   "^about 4194304 .*\n.*: about 2048 .*\n1 KiB of these");
    scan.unseen = "a shared file";
    assert_contains(text(pfa_format_brief_text), "no leaks: the scan could not see a shared file.");
    scan.unreachable = (struct chunk_count){ 0 };
    assert_matches(text(pfa_format_brief_text), "^No leak was found but .*\nSet aside");
}

static void live_memory_is_never_called_a_leak(void **state)
{
    scan.unreachable = (struct chunk_count){ 0 };
    assert_contains(text(pfa_format_brief_text), "min\n\nNo leak was found");
    assert_lacks(text(pfa_format_text), "Leak");
    fake->snapshot.scan = NULL;
    assert_lacks(text(pfa_format_text), "eak");
}

static void holders_of_any_depth_end(void **state)
{
    struct holder endless = { "type", "x\nforged", 8 * MIB, 1, .holder_count = 1 };
    scan.holders = endless.holders = (const struct holder *[]){ &endless };
    scan.holder_count = 1;
    assert_int_equal(count_occurrences(text(pfa_format_brief_text), "x\\x0aforged"), 16);
    assert_lacks(text(pfa_format_text), "\nforged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_short_report_leads_with_direct_leaks, scan_a_heap),
        cmocka_unit_test_setup(the_full_report_has_each_leaks_stack, scan_a_heap),
        cmocka_unit_test_setup(holders_have_their_sites_chains_and_deeper_levels, scan_a_heap),
        cmocka_unit_test_setup(the_short_report_skips_levels_that_add_nothing, scan_a_heap),
        cmocka_unit_test_setup(a_leak_without_a_sample_is_still_told, scan_a_heap),
        cmocka_unit_test_setup(the_total_is_exact_only_if_nothing_can_hide_or_fake_a_leak,
                               scan_a_heap),
        cmocka_unit_test_setup(live_memory_is_never_called_a_leak, scan_a_heap),
        cmocka_unit_test_setup(holders_of_any_depth_end, scan_a_heap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
