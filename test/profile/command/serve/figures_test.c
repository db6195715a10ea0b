/* What scrapers make of the answers, over made-up processes that come, go and fold their history.
 */
#include "profile/command/growth/merge.h"
#include "profile/command/serve/counters.h"
#include "profile/inspect/snapshot/faults.h"
#include "profile/runtime/options/outputs.h"
#include "test/profile/command/serve/scraper.h"
#include "test/support/support.h"

enum { MOST_SITES = 20000, MODULE_SIZE = 16 * MIB, ROOM = 5 * MIB };

#define BASE ((uint64_t)0x40000000)

static struct {
    struct arena arena;
    struct address_space places;
    struct counters *counters;
    struct scraper scraper;
    struct readings readings;
    struct profalloc_snapshot *snapshot; /* the one being made */
} world;

static int forget_world(void **state)
{
    free_counters(world.counters);
    pfa_arena_free(&world.arena);
    pfa_arena_free(&world.places.arena);
    pfa_arena_free(&world.scraper.arena);
    memset(&world, 0, sizeof world);
    world.counters = new_counters(&world.places);
    return 0;
}

#define COPY(type, ...) memcpy(NEW(&world.arena, type, 1), &(type){ __VA_ARGS__ }, sizeof(type))
#define ONLY(record) COPY(const void *, record)

static struct reading *add_process(int id, const char *build_id, uint64_t start)
{
    const struct profalloc_usage *total = NEW(&world.arena, struct profalloc_usage, 1);
    world.snapshot = COPY(
        struct profalloc_snapshot, .process_id = id, .command = "app", .total = total,
        .memory = COPY(struct profalloc_memory, .resident = 9, .cached = 9),
        .sites = NEW(&world.arena, const struct profalloc_site *, MOST_SITES), .module_count = 1,
        .modules = ONLY(COPY(struct profalloc_module, 0, "/bin/app", build_id, start,
                             start + MODULE_SIZE, 0, start, start + MODULE_SIZE, 0)),
        .types = ONLY(COPY(struct profalloc_type, .name = "node", .usage = total)), .type_count = 1,
        .threads = ONLY(COPY(struct profalloc_thread, .name = "main", .usage = total)),
        .thread_count = 1);
    if (world.readings.count == 0)
        world.readings.items = NEW(&world.arena, struct reading, 4);
    world.readings.readable_count++;
    struct reading *reading = &world.readings.items[world.readings.count++];
    *reading = (struct reading){ id, (uint64_t)id, 0, "app", world.snapshot, world.snapshot, NULL };
    return reading;
}

/* A site with one frame, at `offset`. */
static struct profalloc_stack *add_site(uint64_t offset, const char *function, double live,
                                        double allocated)
{
    struct profalloc_snapshot *snapshot = world.snapshot;
    const struct profalloc_frame *frame =
        COPY(struct profalloc_frame, .address = snapshot->modules[0]->start + offset,
             .module = snapshot->modules[0], .offset = offset, .function = function);
    struct profalloc_stack *stack = COPY(struct profalloc_stack, .frames = ONLY(frame),
                                         .frame_count = 1, .heading = frame, .origin = frame);
    const struct profalloc_amount now = { .bytes = live, .count = live > 0 };
    const struct profalloc_usage *usage =
        COPY(struct profalloc_usage, .live = now, .unscaled_live = now, .change = now,
             .unscaled_allocated = { .bytes = allocated, .count = 1 });
    ((const struct profalloc_site **)snapshot->sites)[snapshot->site_count++] =
        COPY(struct profalloc_site, .stack = stack, .usage = usage, .part_count = 1,
             .parts = ONLY(COPY(struct profalloc_part, NULL, snapshot->threads[0],
                                snapshot->types[0], usage, 0)));
    ((struct profalloc_usage *)snapshot->total)->live.bytes += live;
    return stack;
}

/* Both use the readings up. */
static struct scraped scrape_since(const struct readings *earlier)
{
    struct writer out = pfa_text_begin(NEW(&world.arena, char, ROOM), ROOM);
    count_readings(world.counters, &world.readings);
    write_scraped_profile(
        &out, &(struct scrape){ world.counters, &world.readings, earlier, 0, PPROF_ALLOC_SPACE },
        &world.arena);
    world.readings = (struct readings){ 0 };
    return scrape_profile(&world.scraper, out.buffer);
}

static const char *metrics(void)
{
    struct writer out = pfa_text_begin(NEW(&world.arena, char, ROOM), ROOM);
    count_readings(world.counters, &world.readings);
    write_metrics(&out, &world.readings, world.counters, &world.arena);
    world.readings = (struct readings){ 0 };
    return out.buffer;
}

static void metrics_count_each_occurrence_of_a_fault(void **state)
{
    add_process(1, "aa", BASE);
    add_process(2, "aa", BASE);
    world.snapshot->guards = COPY(struct profalloc_guards, "on", .guarded = 900, .unrecorded = 1,
                                  .faults = ONLY(COPY(struct fault, .count = 4)), .fault_count = 1);
    const char *text = metrics();
    assert_contains(text, "\nprofalloc_faults 5\n");
    assert_contains(text, "\nprofalloc_guarded_objects 900\n");
    assert_contains(strstr(text, "\nprofalloc_process_faults{pid=\"1\""),
                    "} 0\nprofalloc_process_faults{pid=\"2\"");
}

static void deltas_stay_right_while_workers_come_and_go(void **state)
{
    add_process(1, "aa", BASE);
    add_site(16, "load", 100, 1000);
    add_process(2, "aa", 2 * BASE);
    add_site(32, "work", 50, 500);
    assert_string_equal(scrape_since(NULL).default_type, "alloc_space");

    /* 2 has ended, and 3 has inherited what 1 allocated. */
    add_process(1, "aa", BASE);
    add_site(16, "load", 100, 1007);
    add_process(3, "aa", BASE)->forked_from = 1;
    add_site(16, "load", 100, 1000);
    add_site(32, "work", 5, 20);
    struct scraped scraped = scrape_since(NULL);
    assert_int_equal(scraped.new_bytes, 27);
    assert_int_equal(scraped.totals[PPROF_INUSE_SPACE], 205);
    assert_int_equal(scraped.sample_count, 2);

    add_process(1, "aa", BASE)->snapshot = NULL;
    add_process(3, "aa", BASE);
    add_site(16, "load", 100, 1000);
    add_site(32, "work", 5, 20);
    assert_int_equal(scrape_since(NULL).new_bytes, 0);
    add_process(1, "aa", BASE);
    add_site(16, "load", 100, 1010);
    assert_contains(metrics(), "\nprofalloc_allocated_bytes_total 1530\n");
}

static void folded_history_is_not_allocated_again(void **state)
{
    add_process(1, "aa", BASE);
    add_site(16, "old", 0, 1000);
    add_site(32, "busy", 0, 1000);
    scrape_since(NULL);
    add_process(1, "aa", BASE);
    add_site(16, "old", 0, 1000)->is_folded = true;
    add_site(32, "busy", 0, 1040);
    struct scraped scraped = scrape_since(NULL);
    assert_int_equal(scraped.new_bytes, 40);
    assert_int_equal(scraped.sample_count, 2);
}

static void a_reading_that_shows_too_little_has_nothing_counted_twice(void **state)
{
    static const int64_t shown[] = { 1000, 400, 1000, 1010 }, counted[] = { 1000, 0, 0, 10 };
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        add_process(1, "aa", BASE);
        add_site(16, "busy", 0, (double)shown[i]);
        assert_int_equal(scrape_since(NULL).new_bytes, counted[i]);
    }
}

static void a_huge_profile_is_folded_to_fit_and_keeps_its_totals(void **state)
{
    static const int name_lengths[] = { 1, 400 };
    for (size_t kind = 0; kind < COUNT_OF(name_lengths); kind++, forget_world(state)) {
        /* The order of the sites by size turns round between the two scrapes. */
        for (int round = 0; round < 2; round++) {
            int64_t live = 0, allocated = 0;
            add_process(1, "aa", BASE);
            for (int i = 0; i < MOST_SITES; i++) {
                int size = round == 0 ? 1 + i : 2 * (MOST_SITES - i);
                add_site(16 * (uint64_t)i, formatted("f%0*d", name_lengths[kind], i), size,
                         1 + i + round * size);
                live += size;
                allocated += size;
            }
            struct scraped scraped = scrape_since(NULL);
            assert_int_equal(scraped.totals[PPROF_INUSE_SPACE], live);
            assert_int_equal(scraped.new_bytes, allocated);
            assert_true(scraped.sample_count > MOST_SITES / 4);
        }
    }
}

static void two_programs_at_one_address_stay_apart_and_can_be_named(void **state)
{
    add_process(1, "aa", BASE);
    add_site(0x40, NULL, 1, 100);
    add_process(2, "bb", BASE);
    add_site(0x40, NULL, 1, 10);
    struct scraped scraped = scrape_since(NULL);
    assert_int_equal(scraped.new_bytes, 110);
    assert_int_equal(scraped.unnamed_locations, 2);

    char text[KIB];
    struct writer out = pfa_text_begin(text, sizeof text);
    const char *query = "0x40000040+0x5+junk+0x400000000000040";
    write_symbols(&out, &world.places, query, strlen(query));
    pfa_text_end(&out);
    assert_string_equal(text, "0x40000040 app+0x40\n0x400000000000040 app+0x40\n");
}

static void a_period_gives_differences_which_may_be_negative(void **state)
{
    add_process(1, "aa", BASE);
    add_site(16, "freed", 900, 900);
    add_site(32, "same", 7, 7);
    struct readings earlier = world.readings;
    skip_readings(world.counters, &earlier);
    world.readings = (struct readings){ 0 };
    add_process(1, "aa", BASE);
    add_site(16, "freed", 100, 950);
    add_site(32, "same", 7, 7);
    struct scraped scraped = scrape_since(&earlier);
    assert_int_equal(scraped.totals[PPROF_ALLOC_SPACE], 50);
    assert_int_equal(scraped.totals[PPROF_INUSE_SPACE], -800);
    assert_int_equal(scraped.sample_count, 1);
    add_process(1, "aa", BASE);
    assert_int_equal(scrape_since(NULL).totals[PPROF_INUSE_SPACE], 0);
}

static void metrics_keep_names_as_text_and_sites_few(void **state)
{
    add_process(1, "aa", BASE)->name = "a\"b\\\n\xff\xc3\xa9";
    add_site(0, "} 1\nfake", 1000, 0);
    add_site(1, formatted("%0300d", 1), 500, 0);
    add_site(2, formatted("%0300d", 2), 400, 0);
    for (int i = 3; i < 50; i++)
        add_site((uint64_t)i, formatted("f%d", i), i, 0);
    const char *text = metrics();
    assert_contains(text, "_up{pid=\"1\",name=\"a\\\"b\\\\\\\\x0a\\\\xff\xc3\xa9\"} 1\n");
    assert_contains(text, "\nprofalloc_site_live_bytes{function=\"} 1\\\\x0afake\"} 1000\n");
    assert_contains(text, formatted("{function=\"%0200d\"} 900\n", 0));
    assert_contains(text, "\nprofalloc_resident_bytes{kind=\"cached\"} 9\n");
    assert_contains(text, "\"f32\"");
    assert_lacks(text, "\"f31\"");
}

static void a_sum_joins_the_same_code_wherever_it_is_loaded(void **state)
{
    struct list snapshots = { 0 };
    for (int id = 1; id <= 2; id++) {
        add_process(id, "aa", (uint64_t)id * BASE);
        add_site(16 * (uint64_t)id, "own", id, 0);
        add_site(64, "shared", 100, 0);
        append_item(&world.arena, &snapshots, world.snapshot);
    }
    const struct profalloc_snapshot *sum = sum_snapshots(&snapshots, &world.places, &world.arena);
    assert_int_equal(sum->site_count, 3);
    assert_int_equal(sum->module_count, 1);
    assert_int_equal(sum->memory->resident, 18);
    assert_true(sum->total->live.bytes == 203 && sum->sites[0]->usage->change.bytes == 200);
    assert_string_equal(sum->sites[0]->stack->origin->function, "shared");
    assert_string_equal(sum->sites[0]->parts[1]->thread->name, "main (pid 2)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(deltas_stay_right_while_workers_come_and_go, forget_world),
        cmocka_unit_test_setup(metrics_count_each_occurrence_of_a_fault, forget_world),
        cmocka_unit_test_setup(folded_history_is_not_allocated_again, forget_world),
        cmocka_unit_test_setup(a_reading_that_shows_too_little_has_nothing_counted_twice,
                               forget_world),
        cmocka_unit_test_setup(a_huge_profile_is_folded_to_fit_and_keeps_its_totals, forget_world),
        cmocka_unit_test_setup(two_programs_at_one_address_stay_apart_and_can_be_named,
                               forget_world),
        cmocka_unit_test_setup(a_period_gives_differences_which_may_be_negative, forget_world),
        cmocka_unit_test_setup(metrics_keep_names_as_text_and_sites_few, forget_world),
        cmocka_unit_test_setup(a_sum_joins_the_same_code_wherever_it_is_loaded, forget_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
