/* Every question about the heap, for a C++ program with known answers. The program checks them as
 * data; this checks them in its text. Rows are matched with their spaces squeezed. */
#include "test/profile/report/text/reading.h"
#include "test/support/support.h"

#include <stdlib.h>
#include <string.h>

static struct outcome outcome;
static const char *report, *printed;
static long live_bytes, live_count, peak_bytes, process_id;

static int run_program(void **state)
{
    const char *path = scratch_path("report.txt");
    outcome = RUN(.program = BUILT("test/profile/report/text/programs/known_answers"),
                  .arguments = { path });
    char *next = (char *)outcome.output;
    live_bytes = strtol(next, &next, 10);
    live_count = strtol(next, &next, 10);
    peak_bytes = strtol(next, &next, 10);
    process_id = strtol(next, &next, 10);
    if (process_id == 0)
        fail_msg("status %d: %s", outcome.status, outcome.errors);
    report = squeezed(read_file(path, NULL));
    printed = squeezed(outcome.errors);
    return 0;
}

static const char *paragraph(const char *start)
{
    return between(report, start, "\n\n");
}

/* What tables call the site whose stack passes through `function`: "S7". */
static const char *site(const char *function)
{
    const char *frame = formatted(" in %s", function);
    assert_contains(report, frame);
    const char *next = strstr(report, frame);
    while (!(next[0] == '\n' && next[1] == 'S') && !(next[0] == ' ' && next[1] == 'S'))
        next--;
    return formatted("S%ld", strtol(next + 2, NULL, 10));
}

static void assert_row(const char *caption, const char *figures, const char *function)
{
    assert_matches(paragraph(caption), formatted("^ %s %s( |$)", figures, site(function)));
}

static void the_data_has_every_answer(void **state)
{
    if (outcome.status != 0)
        fail_msg("%s", outcome.errors);
}

static void totals_and_live_sites_have_their_extremes(void **state)
{
    assert_contains(report, "\nFigures are exact");
    assert_contains(report, formatted("\nLive Heap Allocations: %ld bytes from %ld allocations; ",
                                      live_bytes, live_count));
    assert_row("Still live, by site", "4400 4.30 KiB 8 200 900", "leak_records");
    assert_row("Allocated since the process", "5500 5.37 KiB 10 100 1000", "leak_records");
    assert_matches(paragraph("Still live, by site"),
                   formatted("^ %ld .* %ld [0-9]+ 1024000 --total--$", live_bytes, live_count));
}

static void a_cxx_site_is_headed_by_its_own_code(void **state)
{
    need_source_lines();
    assert_matches(paragraph("Still live, by site"),
                   "^ 12000 .* S[0-9]+ build_index(\\(\\))? known_heap.h:[0-9]+$");
}

static void histograms_have_allocations_and_live_chunks(void **state)
{
    assert_contains(paragraph("All sites, by size"), "\n 10 MiB 100 MiB 201326591 4 0 0\n");
    assert_row("Each site, by size", "8 KiB 32 KiB 40961 2 32768 1", "straddle_buckets");
    assert_row("Each site, by size", "1000 KiB 10 MiB 1024001 1 0 0", "straddle_buckets");
}

static void the_peak_has_its_ties_and_holders(void **state)
{
    const char *peak = between(report, "== Peak", "\n== ");
    assert_matches(peak, formatted("^Peak: %ld bytes .* at [0-9.]+ s in process %ld$", peak_bytes,
                                   process_id));
    assert_contains(between(peak, "Reached at ", "\n\n"), " in reach_peak");
    assert_contains(between(peak, "Reached again at ", "\n\n"), " in tie_peak");
    assert_lacks(peak, "miss_peak");
    assert_row("held at the peak", "67108864 64 MiB 1 9[0-9]%", "reach_peak");
    assert_row("held at the peak", "3000 2.93 KiB 10 <1%", "fill_cache");
}

static void growth_has_each_sites_change(void **state)
{
    assert_contains(report, "\nGrowth: 6300 bytes (6.15 KiB) in 11 allocation(s) since the mark");
    assert_contains(report, "\nAllocated since: 12700 bytes (12.4 KiB) in 23 allocation(s)\n");
    assert_row("Live now minus", "\\+7500 \\+7.32 KiB \\+15", "grow");
    assert_row("Live now minus", "-1200 -1.17 KiB -4", "fill_cache");
    assert_row("Allocated since the mark", "7500 7.32 KiB 15 10000 20", "grow");
}

static void a_temporary_looks_different_from_what_is_kept(void **state)
{
    assert_matches(paragraph("Most allocations made"),
                   "Site\n 9600000 9.16 MiB 200000 0% .* make_temporaries");
    assert_row("Longest lifetime", "[0-9.]+ m?s 0% 2700 2.64 KiB 3", "hold_a_while");
    assert_row("Age of what is live", "4400 4.30 KiB 8 80% [0-9.]+ m?s [0-9.]+ m?s",
               "leak_records");
}

static void types_are_listed_for_each_view(void **state)
{
    const char *live = paragraph("bytes): live,");
    assert_contains(live, "\n Size Instances Average Name\n");
    assert_contains(live, "\n 160000 80 2000 job\n");
    assert_contains(live, "\n 2880 60 48 Node\n");
    assert_contains(paragraph("bytes): live since the mark"),
                    "\n 7500 15 500 (untagged, size class 512)\n 7500 15 500 --total--\n");
    const char *all = between(printed, "cutoff = 4800 bytes): all,", "--total--");
    assert_contains(all, "\n 4800 100 48 Node\n");
    assert_lacks(all, "parser");
}

static void threads_have_their_names_bytes_and_creators(void **state)
{
    const char *texts[] = { report, between(printed, "By the thread", " is located") };
    for (size_t i = 0; i < 2; i++) {
        assert_contains(texts[i], "\n 60000 58.6 KiB 30 60000 30 T2 (reader) [ended]\n");
        assert_matches(texts[i], "^ 100000 97.7 KiB 50 100000 50 T3 \\(writer\\) at .*work");
        assert_contains(
            between(texts[i], "\nThread T3 (writer) created by T1 (manager) here:\n", "\n\n"),
            " in manage");
        assert_int_equal(count_occurrences(texts[i], "\nThread T1 (manager) created by T0 ("), 1);
        assert_lacks(texts[i], "Thread T0");
    }
}

static void an_address_is_described(void **state)
{
    assert_matches(printed, "^0x[0-9a-f]+ is located 24 bytes inside of live 2048-byte chunk .*\n"
                            "2000 bytes .* were requested .* ago, as job\n"
                            "allocated by thread T3 \\(writer\\) here:\n #0 0x[0-9a-f]+ in work");
    assert_contains(between(printed, " is located", "free 512"), "\nThread T3 (writer) created");
    assert_contains(printed, " is located 0 bytes inside of free 512-byte chunk");
    assert_contains(printed, "\n0x0 is not in any chunk of the heap\n");
}

static void resident_memory_is_split_and_its_pinners_named(void **state)
{
    assert_matches(between(report, "== Resident", "\n== "),
                   "% live: .*\n.*% rounding: .*\n.*% free in slabs: .*\n.*% cached: .*\n"
                   ".*% metadata: .*\n.*% outside the allocator: .*\n(.* of that, .*\n)*"
                   ".* 100% --total--");
    assert_matches(paragraph("Sites whose few survivors"),
                   "Site\n.* MiB 100 20000 100 <1% .* scatter");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_data_has_every_answer),
        cmocka_unit_test(totals_and_live_sites_have_their_extremes),
        cmocka_unit_test(a_cxx_site_is_headed_by_its_own_code),
        cmocka_unit_test(histograms_have_allocations_and_live_chunks),
        cmocka_unit_test(the_peak_has_its_ties_and_holders),
        cmocka_unit_test(growth_has_each_sites_change),
        cmocka_unit_test(a_temporary_looks_different_from_what_is_kept),
        cmocka_unit_test(types_are_listed_for_each_view),
        cmocka_unit_test(threads_have_their_names_bytes_and_creators),
        cmocka_unit_test(an_address_is_described),
        cmocka_unit_test(resident_memory_is_split_and_its_pinners_named),
    };
    return cmocka_run_group_tests(tests, run_program, NULL);
}
