/* What the short report of a snapshot built by hand leads with, and what it offers next. */
#include "profile/inspect/snapshot/command_results.h"
#include "profile/report/formats.h"
#include "test/profile/report/text/fixture.h"
#include "test/profile/report/text/reading.h"

static const char *short_text(const struct fake *fake)
{
    return squeezed(text_of(pfa_format_brief_text, fake));
}

static void assert_leads_with(const struct fake *fake, const char *finding)
{
    assert_contains(short_text(fake), formatted("after 1.50 min\n\n%s", finding));
}

static const char *next_steps(const struct fake *fake, enum report_subject kind, const char *name)
{
    struct arena scratch = { 0 };
    pfa_write_short_report(capture(), &fake->snapshot, &scratch,
                           (struct report_source){ kind, name });
    return squeezed(between(captured(), "\nNext:\n", "\n\n"));
}

static struct fake_site *add_line(struct fake *fake, const char *function, uint32_t line,
                                  double bytes)
{
    struct fake_site *site = add_site(fake, function, bytes, 1);
    site->frame.line = line;
    return site;
}

static void one_line_reached_by_forty_stacks_is_one_row(void **state)
{
    struct fake *fake = new_fake(41);
    add_line(fake, "load", 7, 10 * KIB);
    for (int i = 0; i < 40; i++)
        add_line(fake, formatted("append<%d>", i), 9, i == 0 ? 2 * KIB : KIB);
    assert_leads_with(fake, "51 KiB is in use (live): allocated, and not freed.\n"
                            "The lines that allocated it:\n"
                            " In use Share Count Allocated at\n"
                            " 41 KiB 80% 40 append<0> table.c:9, by 40 stacks\n"
                            " 10 KiB 19% 1 load table.c:7\n"
                            " The stack of the first:\n #0 0x11a9 in append<0> src/table.c:9\n"
                            " #1 0x1230 in main src/main.c:12\n\nIn use:");
    assert_contains(between(text_of(pfa_format_text, fake), "== Source lines", "\n== "),
                    "append<0> table.c:9, by 40 stacks (most by S2)\n");
}

/* 64 samples of 512 KiB have a margin of 1.96 * sqrt(64 + 1) * 512 KiB, however they are split. */
static void a_line_of_many_small_stacks_has_the_margin_of_one_site(void **state)
{
    struct fake *fake = new_fake(65);
    struct fake_site *sites[64];
    for (size_t i = 0; i < COUNT_OF(sites); i++)
        sites[i] = add_line(fake, formatted("append<%zu>", i), 9, 512 * KIB);
    add_line(fake, "greet", 2, 8);
    make_sampled(fake, 1);
    for (size_t i = 0; i < COUNT_OF(sites); i++) {
        sites[i]->usage.bytes_allowance = 1.96 * 512 * KIB;
        sites[i]->usage.live.bytes_margin = 1.41421356 * sites[i]->usage.bytes_allowance;
    }
    assert_contains(short_text(fake), "Allocated at\n 32 MiB 7.90 MiB 99% ");
}

static void a_line_with_every_sample_keeps_a_margin_of_its_own(void **state)
{
    struct fake *fake = new_fake(2);
    add_line(fake, "append<0>", 9, 40 * MIB);
    add_line(fake, "append<1>", 9, 30 * MIB);
    make_sampled(fake, 20);
    fake->total.live.bytes_margin = KIB;
    assert_contains(short_text(fake), "Allocated at\n 70 MiB 5 MiB 100% ");
}

static void stacks_that_read_the_same_are_one_site(void **state)
{
    struct fake *fake = new_fake(4);
    add_line(fake, "load", 7, 5000);
    for (uint64_t i = 0; i < 3; i++) {
        struct fake_site *site = add_line(fake, "fill", 9, 2000);
        site->frame.address += i;
        add_peak(fake, site, 1);
    }
    const char *full = squeezed(text_of(pfa_format_text, fake));
    assert_contains(full, "\n6000 byte(s) (54%) in 3 allocation(s) [5.86 KiB] S1\n");
    assert_int_equal(count_occurrences(full, "Reached "), 1);
    assert_contains(full, " by S1 fill ");
    assert_lacks(full, "S3");
    assert_lacks(short_text(fake), " stacks");
}

static void growth_starts_from_rss_and_ranks_mappings_with_lines(void **state)
{
    struct fake *fake = new_fake(2);
    add_line(fake, "log", 3, MIB)->usage.change = fake->total.change =
        (struct profalloc_amount){ MIB, .count = 4 };
    const struct profalloc_mapping_site arena = { 0, &add_line(fake, "new_arena", 5, 8)->stack,
                                                  .resident_change = 32 * MIB };
    fake->snapshot.mapping_sites = (const struct profalloc_mapping_site *[]){ &arena };
    fake->snapshot.mapping_site_count = 1;
    fake->snapshot.mark_time = 30;
    fake->snapshot.memory_at_mark = &(struct profalloc_memory){ 45 * MIB, .outside = 40 * MIB };
    fake->memory = (struct profalloc_memory){ 78 * MIB, .outside = 72 * MIB };
    assert_leads_with(
        fake, "RSS grew by 33 MiB, from 45 MiB to 78 MiB: +1 MiB in the heap, +32 MiB outside it.\n"
              "The heap grew by 1 MiB in the last 1 min.\n");
    assert_contains(short_text(fake),
                    " +32 MiB - new_arena table.c:5 (mmap)\n +1 MiB +4 log table.c:3\n");
}

static void a_heap_that_is_mostly_untouched_leads_with_what_is_resident(void **state)
{
    struct fake *fake = new_fake(2);
    add_line(fake, "reserve", 3, 1000 * MIB)->usage.untouched = fake->total.untouched = 999 * MIB;
    add_line(fake, "fill", 4, 9 * MIB);
    assert_leads_with(fake, "10 MiB is resident of the 1009 MiB in use");
    assert_contains(
        short_text(fake),
        "Allocated at\n 9 MiB 90% 9 MiB 1 fill table.c:4\n 1 MiB 10% 1000 MiB 1 reserve ");
}

static void lines_of_different_programs_stay_apart(void **state)
{
    struct fake *fake = new_fake(2);
    add_line(fake, "load", 7, 300)->site.program = "web";
    add_line(fake, "load", 7, 100)->site.program = "db";
    assert_contains(short_text(fake),
                    " 75% 1 [web] load table.c:7\n 100 B 25% 1 [db] load table.c:7\n");
}

static void a_heap_that_cannot_be_seen_is_said_first_and_has_no_verdict(void **state)
{
    struct fake *fake = new_fake(0);
    fake->snapshot.other_malloc = "libother.so";
    fake->snapshot.scan = &(struct profalloc_scan){ 0 };
    fake->snapshot.mark_time = 30;
    const char *texts[] = { short_text(fake), text_of(pfa_format_text, fake) };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_ptr_equal(
            strstr(texts[i],
                   "profalloc cannot see this program's heap: its malloc comes from libother.so."),
            texts[i]);
        assert_lacks(texts[i], "exact");
        assert_lacks(texts[i], "leak");
        assert_lacks(texts[i], "kept its size");
    }
}

static void chunks_without_a_sample_have_a_row_and_no_stack(void **state)
{
    struct fake *fake = new_fake(3);
    static const char *const names[] = { "[not sampled: 1 MiB chunks]",
                                         "[not sampled: 16 B chunks]" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct fake_site *site = add_site(fake, names[i], MIB, 1);
        site->frame = (struct profalloc_frame){ site->frame.index, .function = names[i] };
        site->stack.frame_count = 1;
        site->stack.is_unsampled = true;
    }
    assert_contains(short_text(fake),
                    " 1 [not sampled: 1 MiB chunks]\n 1 MiB 50% 1 [not sampled: 16 B chunks]\n\n");
    assert_lacks(text_of(pfa_format_text, fake), "unknown module");

    ((struct fake_site *)fake->snapshot.sites[0])->part.chunk_size = MIB;
    add_line(fake, "scratch", 8, 8)->type.size_class = MIB;
    assert_contains(short_text(fake),
                    " [not sampled: 1 MiB chunks], perhaps from scratch table.c:8\n");
    assert_contains(short_text(fake), "first:\n #0 0x11a9 in scratch ");
    assert_contains(short_text(fake), " --rate 1 ");
}

static void processes_that_have_no_room_share_a_row(void **state)
{
    struct fake *fake = new_fake(0);
    const struct profalloc_process worker = { 5, "worker", .resident = 3 * MIB, .live = MIB },
                                   *workers[12];
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        workers[i] = &worker;
    fake->snapshot.host = &(struct profalloc_host){ .processes = workers, .process_count = 12 };
    assert_contains(short_text(fake),
                    " 5 1 MiB 3 MiB worker\n - 2 MiB 6 MiB (2 other process(es))\n");
    assert_contains(next_steps(fake, REPORT_OF_PROCESS, "4 5"), " report 5 --leaks\n");
}

static void files_of_one_name_and_unnamed_code_stay_apart(void **state)
{
    struct fake *fake = new_fake(4);
    add_line(fake, "load", 7, 400);
    add_line(fake, "load", 7, 300)->frame.file = "lib/table.c";
    for (uint64_t i = 0; i < 2; i++) {
        struct fake_site *site = add_line(fake, NULL, 0, 200);
        site->frame.file = NULL;
        site->frame.offset = i;
    }
    assert_lacks(short_text(fake), " stacks");
}

static void a_row_is_headed_by_the_frame_past_the_wrappers(void **state)
{
    struct fake *fake = new_fake(1);
    add_line(fake, "xmalloc", 3, 2000)->stack.origin = &fake->main_frame;
    assert_contains(short_text(fake), "Allocated at\n 1.95 KiB 100% 1 main main.c:12\n");
    const char *full = text_of(pfa_format_text, fake);
    assert_contains(full, " S1 main main.c:12\n");
    assert_contains(full, "#0 0x11a9 in xmalloc ");
}

static void the_first_rows_callers_are_the_programs_own(void **state)
{
    struct fake *fake = new_fake(2);
    struct fake_site *site = add_line(fake, "compare", 3, 2000),
                     *sort = add_line(fake, "std::sort", 4, 1);
    sort->frame.file = sort->frame.full_path = "/usr/include/c++/12/bits/stl_algo.h";
    site->stack.frames = (const struct profalloc_frame *[]){ &site->frame, &sort->frame,
                                                             &fake->main_frame, &site->frame };
    site->stack.frame_count = 4;
    assert_contains(
        short_text(fake),
        "first:\n #0 0x11a9 in compare src/table.c:3\n #2 0x1230 in main src/main.c:12\n\n");
}

static void a_program_that_freed_everything_leads_with_its_peak(void **state)
{
    struct fake *fake = new_fake(1);
    struct fake_site *site = add_line(fake, "load", 7, 2000);
    add_peak(fake, site, 1);
    assert_lacks(short_text(fake), "peaked");
    site->usage.live = fake->total.live = (struct profalloc_amount){ 0 };
    assert_leads_with(fake, "The heap peaked at 1.95 KiB after 1 s;");
    assert_contains(short_text(fake), " At peak Share Count Allocated at\n 1.95 KiB 100% 1 load ");
    assert_contains(short_text(fake), "\nIn use: 0 B. Peak: 1.95 KiB.\n");
    assert_lacks(short_text(fake), "--leaks");
}

static void growth_leads_and_what_may_be_noise_comes_last(void **state)
{
    struct fake *fake = new_fake(3);
    struct fake_site *cache = add_line(fake, "cache", 1, 90 * MIB);
    add_line(fake, "trim", 2, 9 * MIB)->usage.change.bytes = -1.0 * MIB;
    struct fake_site *log = add_line(fake, "log", 3, 4 * MIB);
    make_sampled(fake, 40);
    fake->snapshot.mark_time = 30;
    cache->usage.change = (struct profalloc_amount){ 5 * MIB, 50, 8 * MIB, 80, 300 };
    log->usage.change = (struct profalloc_amount){ 4 * MIB, 40, MIB, 10, 40 };
    fake->total.change = (struct profalloc_amount){ 8 * MIB, 80, 2 * MIB, 20, 340 };
    assert_leads_with(fake, "The heap grew by 8 MiB +/- 2 MiB in the last 1 min.\n"
                            "The lines that grew:\n"
                            " Growth +/- Count Allocated at\n"
                            " +4 MiB 1 MiB +40 log table.c:3\n"
                            " +5 MiB ~8 MiB +50 cache table.c:1; may be noise\n"
                            " -1 MiB 0 B - (1 other line(s))\n"
                            " The stack of the first:\n #0 0x11a9 in log ");
    assert_int_equal(count_occurrences(short_text(fake), "#0 "), 1);
    assert_lacks(short_text(fake), "Live Heap Allocations");
    log->usage.change = (struct profalloc_amount){ 40 * KIB, 40, KIB, .samples = 40 };
    assert_contains(short_text(fake), "Allocated at\n +5 MiB ");
    fake->total.change.bytes = -8.0 * MIB;
    assert_leads_with(fake, "The heap shrank by 8 MiB ");
    fake->total.change.bytes = MIB;
    fake->snapshot.mark_time = 1e-9;
    assert_leads_with(fake, "The samples cannot tell whether the heap grew: it changed by "
                            "+1 MiB +/- ~2 MiB since the earlier run.\n");
}

static void nothing_sampled_is_not_told_as_nothing_live(void **state)
{
    struct fake *fake = new_fake(0);
    assert_leads_with(fake, "Nothing is in use.\n");
    make_sampled(fake, 0);
    assert_leads_with(fake, "Nothing that is in use was sampled.\n");
    assert_contains(short_text(fake), "profalloc run --rate 1 -- server ...\n");
    assert_lacks(short_text(fake), " 0 B");
    assert_lacks(text_of(pfa_format_text, fake), " 0 bytes");
    fake->snapshot.is_counted = true;
    assert_leads_with(fake, "Nothing is in use.\n\nIn use: 0 B.");
    assert_contains(text_of(pfa_format_text, fake), "\nLive:       0 bytes");
    fake->snapshot.is_counted = false;
    fake->total.live = (struct profalloc_amount){ .bytes = 4096, .count = 8 };
    assert_leads_with(fake, "4 KiB is in use (live): allocated, and not freed.\n"
                            "None of it was sampled");
    fake->total.live.bytes_margin = 60 * KIB;
    assert_leads_with(fake, "Too little is in use for the samples to measure: at most 64 KiB.\n");
}

static void memory_that_is_not_mallocs_leads_when_it_is_the_most(void **state)
{
    struct fake *fake = new_fake(1);
    struct fake_site *site = add_line(fake, "new_arena", 5, MIB);
    const struct profalloc_mapping_site arena = { 0, &site->stack, 128 * MIB, 90 * MIB,
                                                  .count = 2 };
    fake->snapshot.mapping_sites = (const struct profalloc_mapping_site *[]){ &arena };
    fake->snapshot.mapping_site_count = 1;
    fake->memory = (struct profalloc_memory){ .resident = 101 * MIB,
                                              .live = MIB,
                                              .outside = 100 * MIB,
                                              .stacks = MIB,
                                              .files = 4 * MIB,
                                              .shared = 2 * MIB,
                                              .anonymous = 93 * MIB };
    assert_leads_with(fake, "100 MiB of the 101 MiB resident (RSS) is not from malloc: 93 MiB of "
                            "anonymous mappings,\n4 MiB of code and files, 1 MiB of stacks and "
                            "2 MiB of shared memory.\n");
    assert_contains(short_text(fake), "Mapped at\n 90 MiB 128 MiB 2 new_arena table.c:5\n");
    const char *full = squeezed(text_of(pfa_format_text, fake));
    assert_matches(full, "^ 1048576 .* of that, stacks\n 4194304 .* files\n 2097152 .* shared "
                         "memory\n 97517568 .* anonymous mappings$");
    assert_contains(full, "\nM1 new_arena table.c:5\n #0 0x11a9 in new_arena ");
    fake->total.live.bytes = 200 * MIB;
    assert_leads_with(fake, "200 MiB is in use");
    assert_contains(short_text(fake), "is not from malloc");
}

static void mappings_of_one_line_are_one_row(void **state)
{
    struct fake *fake = new_fake(3);
    struct profalloc_mapping_site arenas[3];
    for (size_t i = 0; i < COUNT_OF(arenas); i++)
        arenas[i] = (struct profalloc_mapping_site){
            i, &add_line(fake, i == 0 ? "grow<int>" : "grow<char>", 5, 8)->stack, 40 * MIB,
            30 * MIB, .count = 1
        };
    fake->snapshot.mapping_sites =
        (const struct profalloc_mapping_site *[]){ &arenas[0], &arenas[1], &arenas[2] };
    fake->snapshot.mapping_site_count = COUNT_OF(arenas);
    fake->memory = (struct profalloc_memory){ .resident = 91 * MIB, .outside = 90 * MIB };
    assert_contains(short_text(fake),
                    "Mapped at\n 90 MiB 120 MiB 3 grow<char> table.c:5\n The stack");
    assert_contains(
        squeezed(text_of(pfa_format_text, fake)),
        " 60 MiB 80 MiB 2 M1 grow<char> table.c:5\n 30 MiB 40 MiB 1 M2 grow<int> table.c:5\n\n");
}

static void scattered_survivors_lead_when_they_keep_the_most(void **state)
{
    struct fake *fake = new_fake(1);
    add_line(fake, "index", 5, MIB)->usage.pinned =
        (struct profalloc_amount){ 90 * MIB, 700, 0, 0, 700 };
    fake->memory = (struct profalloc_memory){ .resident = 100 * MIB, .slab_free = 92 * MIB };
    assert_leads_with(fake, "92 MiB of the 100 MiB resident (RSS) is free, but cannot go back");
    assert_contains(short_text(fake), "Allocated at\n 90 MiB 100% 700 index table.c:5\n");
}

static void a_module_without_names_has_its_build_id_once(void **state)
{
    struct fake *fake = new_fake(2);
    struct fake_site *sites[] = { add_line(fake, "a", 0, 200), add_line(fake, "b", 0, 200) };
    fake->module.build_id = "c0ffee";
    assert_lacks(text_of(pfa_format_text, fake), "c0ffee");
    sites[0]->frame.function = sites[1]->frame.function = NULL;
    pfa_write_profile(open_fake_report(fake), 100);
    const char *texts[] = { captured(), NULL, NULL };
    texts[1] = short_text(fake);
    texts[2] = text_of(pfa_format_text, fake);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(count_occurrences(texts[i], "for /bin/server, build id c0ffee\n"), 1);
    assert_contains(next_steps(fake, REPORT_OF_CORE, "core"), "report core --debug-dir DIR\n");
    fake->module.path = "/lib/libstdc++.so.6";
    assert_lacks(short_text(fake), "c0ffee");
}

static void a_core_says_what_it_cannot_tell(void **state)
{
    struct fake *fake = new_fake(0);
    assert_lacks(short_text(fake), "core");
    fake->snapshot.is_from_core = 1;
    assert_contains(short_text(fake), "A core cannot tell what was resident");
    assert_contains(text_of(pfa_format_text, fake), "A core cannot tell what was resident");
}

static void only_commands_that_work_on_the_source_are_offered(void **state)
{
    struct fake *fake = new_fake(0);
    assert_matches(next_steps(fake, REPORT_OF_PROCESS, "4242"),
                   "profalloc report 4242 --for 10m\n.* profalloc report 4242 --leaks\n"
                   ".* profalloc report 4242 -o heap.html$");
    assert_contains(next_steps(fake, REPORT_OF_CORE, "core"), "profalloc report core --leaks\n");
    assert_contains(next_steps(fake, REPORT_OF_PROCESS, "7 8"), "profalloc report 7 8 --for");
    assert_lacks(next_steps(fake, REPORT_OF_CORE, "core"), "--for");
    assert_lacks(next_steps(fake, REPORT_OF_FILE, "a.json"), "--leaks");
    assert_contains(next_steps(fake, REPORT_OF_RUN, "./import"), "run --leaks -- ./import\n");
    fake->snapshot.host = &(struct profalloc_host){ .are_descendants = true };
    assert_contains(next_steps(fake, REPORT_OF_PROCESS, "77"), " profalloc top 77\n");
    fake->snapshot.host = &(struct profalloc_host){ .has_ended = true };
    pfa_write_short_report(capture(), &fake->snapshot, &(struct arena){ 0 },
                           (struct report_source){ REPORT_OF_PROCESS, "77" });
    assert_lacks(captured(), "Next:");
}

static void a_first_row_that_looks_like_a_wrapper_can_be_looked_past(void **state)
{
    struct fake *fake = new_fake(1);
    struct fake_site *site = add_line(fake, "load(std::allocator<char>)", 3, 2000);
    assert_lacks(next_steps(fake, REPORT_OF_PROCESS, "7"), "--wrapper");
    site->frame.function = "Pool::Allocate(int)";
    assert_contains(next_steps(fake, REPORT_OF_PROCESS, "7"),
                    " 7 --wrapper 'Pool::Allocate(int)'\n");
}

static void a_name_in_an_offered_command_stays_one_word(void **state)
{
    struct fake *fake = new_fake(0);
    assert_contains(next_steps(fake, REPORT_OF_FILE, "it's $(x).json"),
                    "report 'it'\\''s $(x).json' -o");
    assert_contains(next_steps(fake, REPORT_OF_RUN, "a;b\n c"), " -- 'a;b\\x0a' ...\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_line_reached_by_forty_stacks_is_one_row),
        cmocka_unit_test(a_line_of_many_small_stacks_has_the_margin_of_one_site),
        cmocka_unit_test(a_line_with_every_sample_keeps_a_margin_of_its_own),
        cmocka_unit_test(stacks_that_read_the_same_are_one_site),
        cmocka_unit_test(growth_starts_from_rss_and_ranks_mappings_with_lines),
        cmocka_unit_test(a_heap_that_is_mostly_untouched_leads_with_what_is_resident),
        cmocka_unit_test(lines_of_different_programs_stay_apart),
        cmocka_unit_test(a_heap_that_cannot_be_seen_is_said_first_and_has_no_verdict),
        cmocka_unit_test(chunks_without_a_sample_have_a_row_and_no_stack),
        cmocka_unit_test(processes_that_have_no_room_share_a_row),
        cmocka_unit_test(files_of_one_name_and_unnamed_code_stay_apart),
        cmocka_unit_test(a_row_is_headed_by_the_frame_past_the_wrappers),
        cmocka_unit_test(the_first_rows_callers_are_the_programs_own),
        cmocka_unit_test(a_program_that_freed_everything_leads_with_its_peak),
        cmocka_unit_test(growth_leads_and_what_may_be_noise_comes_last),
        cmocka_unit_test(nothing_sampled_is_not_told_as_nothing_live),
        cmocka_unit_test(memory_that_is_not_mallocs_leads_when_it_is_the_most),
        cmocka_unit_test(mappings_of_one_line_are_one_row),
        cmocka_unit_test(scattered_survivors_lead_when_they_keep_the_most),
        cmocka_unit_test(a_module_without_names_has_its_build_id_once),
        cmocka_unit_test(a_core_says_what_it_cannot_tell),
        cmocka_unit_test(only_commands_that_work_on_the_source_are_offered),
        cmocka_unit_test(a_first_row_that_looks_like_a_wrapper_can_be_looked_past),
        cmocka_unit_test(a_name_in_an_offered_command_stays_one_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
