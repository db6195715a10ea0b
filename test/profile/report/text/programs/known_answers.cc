/* Runs known_heap.h's workload at rate 1 and checks each answer through the public interface.
 * Then writes the report to the path given, prints to stderr, and tells stdout what varies. */
#define PROFALLOC_SAMPLE_RATE 1
#include "profalloc.h"
#include "test/profile/report/text/programs/known_heap.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string_view>

#define CHECK(condition) check(condition, #condition, __LINE__)

static int failures;
static const profalloc_snapshot *snapshot;

static void check(bool holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "known_answers.cc:%d: false: %s\n", line, condition);
        failures++;
    }
}

static bool is(const profalloc_amount &amount, double bytes, double count)
{
    if (amount.bytes == bytes && amount.count == count && amount.bytes_margin == 0)
        return true;
    fprintf(stderr, "found %.1f +/- %.1f bytes in %.1f\n", amount.bytes, amount.bytes_margin,
            amount.count);
    return false;
}

static bool is_in(const profalloc_frame *frame, std::string_view function)
{
    std::string_view name = frame && frame->function ? frame->function : "";
    return name.substr(0, name.find('(')) == function;
}

static bool passes_through(const profalloc_stack *stack, std::string_view function)
{
    return stack && std::any_of(stack->frames, stack->frames + stack->frame_count,
                                [&](auto frame) { return is_in(frame, function); });
}

template <typename Item, typename Test>
static const Item &only(const Item *const *items, size_t count, const char *name, Test test)
{
    if (std::count_if(items, items + count, test) != 1) {
        fprintf(stderr, "there is not exactly one %s\n", name);
        exit(1);
    }
    return **std::find_if(items, items + count, test);
}

static const profalloc_site &site(const char *function)
{
    return only(snapshot->sites, snapshot->site_count, function,
                [&](auto each) { return passes_through(each->stack, function); });
}

static const profalloc_usage &type(std::string_view name)
{
    return *only(snapshot->types, snapshot->type_count, name.data(), [&](auto each) {
                return each->name && each->name == name;
            }).usage;
}

static const profalloc_thread &thread(uint64_t number)
{
    return only(snapshot->threads, snapshot->thread_count, "thread",
                [&](auto each) { return each->number == number; });
}

static profalloc_amount walked()
{
    profalloc_amount sum = {};
    auto add = [](const profalloc_chunk *chunk, void *context) {
        static_cast<profalloc_amount *>(context)->bytes += double(chunk->requested_size);
        static_cast<profalloc_amount *>(context)->count += chunk->weight;
        return 0;
    };
    CHECK(profalloc_walk(add, &sum) == 0);
    return sum;
}

static void check_totals(const profalloc_amount &live)
{
    const profalloc_usage &records = *site("leak_records").usage;
    CHECK(snapshot->is_exact && !snapshot->has_gaps && snapshot->sample_rate == 1);
    CHECK(is(records.allocated, 5500, 10) && is(records.live, 4400, 8));
    CHECK(records.smallest_allocated == 100 && records.largest_allocated == 1000);
    CHECK(records.smallest_live == 200 && records.largest_live == 900);
    CHECK(is(snapshot->total->live, live.bytes, live.count));
    CHECK(snapshot->total->largest_live == 1000 * kib);
    CHECK(snapshot->total->largest_allocated == peak_block);
    profalloc_amount sum = {};
    for (size_t i = 0; i < snapshot->site_count; i++) {
        sum.bytes += snapshot->sites[i]->usage->allocated.bytes;
        sum.count += snapshot->sites[i]->usage->allocated.count;
    }
    CHECK(is(snapshot->total->allocated, sum.bytes, sum.count));

    const profalloc_stack &index = *site("build_index").stack;
    CHECK(is_in(index.heading, "build_index"));
    CHECK(index.heading != index.frames[0] || !index.heading->file);
}

static const profalloc_bucket &bucket(const profalloc_bucket *const *buckets, size_t count,
                                      uint64_t end)
{
    return only(buckets, count, "bucket", [&](auto each) { return each->to_size == end; });
}

static void check_histograms()
{
    const profalloc_site &straddler = site("straddle_buckets");
    double previous_end = 0;
    for (size_t end : straddled_ends) {
        const profalloc_bucket &found = bucket(straddler.buckets, straddler.bucket_count, end);
        CHECK(is(found.live, double(end), 1));
        CHECK(previous_end == 0 ? is(found.allocated, double(end), 1)
                                : is(found.allocated, double(end) + previous_end + 1, 2));
        previous_end = double(end);
    }
    auto total = [](uint64_t end) {
        return bucket(snapshot->buckets, snapshot->bucket_count, end);
    };
    CHECK(is(total(10 * mib).allocated, 1000 * kib + 1, 1));
    CHECK(is(total(100 * mib).allocated, 3 * peak_block - 1, 4) && is(total(100 * mib).live, 0, 0));
    for (uint64_t gibibytes : { 1U, 10U, 100U, 1024U, 10240U })
        CHECK(is(total(gibibytes * kib * mib).allocated, 0, 0));
    CHECK(snapshot->buckets[0]->to_size < kib);
}

static void check_peak(const profalloc_amount &before)
{
    CHECK(snapshot->peak_count == 2 && snapshot->peak_process_id == getpid());
    if (snapshot->peak_count != 2)
        return;
    const profalloc_moment &first = *snapshot->peaks[0], &second = *snapshot->peaks[1];
    CHECK(first.bytes == before.bytes + peak_block && second.bytes == first.bytes);
    CHECK(first.site == &site("reach_peak") && second.site == &site("tie_peak"));
    CHECK(0 < first.time && first.time < second.time && second.time < snapshot->mark_time);
    CHECK(is(snapshot->total->at_peak, first.bytes, before.count + 1));
    CHECK(is(site("reach_peak").usage->at_peak, peak_block, 1));
    CHECK(is(site("tie_peak").usage->at_peak, 0, 0));
    CHECK(is(site("fill_cache").usage->at_peak, 3000, 10));
    CHECK(is(site("grow").usage->at_peak, 0, 0));
}

static void check_growth()
{
    const profalloc_usage &grown = *site("grow").usage, &cache = *site("fill_cache").usage;
    CHECK(is(grown.allocated_since_mark, 10000, 20) && is(grown.live_since_mark, 7500, 15));
    CHECK(is(grown.change, 7500, 15) && is(cache.change, -1200, -4));
    CHECK(is(cache.allocated_since_mark, 0, 0) && is(site("leak_records").usage->change, 0, 0));
    CHECK(is(snapshot->total->allocated_since_mark, 12700, 23));
    CHECK(is(snapshot->total->live_since_mark, 7500, 15) && is(snapshot->total->change, 6300, 11));
}

static void check_churn()
{
    const profalloc_usage &temporary = *site("make_temporaries").usage;
    const profalloc_usage &held = *site("hold_a_while").usage, &old = *site("leak_records").usage;
    CHECK(is(temporary.allocated, 200000 * sizeof(Node), 200000) && is(temporary.live, 0, 0));
    CHECK(temporary.mean_lifetime < held.mean_lifetime);
    /* The profiler may read a clock that moves in steps. */
    CHECK(held.mean_lifetime > pause_seconds / 2 && held.mean_lifetime < snapshot->time);
    CHECK(old.mean_age > pause_seconds / 2 && old.mean_age <= old.oldest_age + 1e-9);
    CHECK(old.oldest_age <= snapshot->time && site("grow").usage->oldest_age < old.mean_age);
}

static void check_types()
{
    CHECK(is(type("Node").allocated, 4800, 100) && is(type("Node").live, 2880, 60));
    CHECK(is(type("parser").live, 2100, 30) && is(type("request").live, 7000, 7));
    CHECK(is(type("job").live, 160000, 80) && is(type("job").allocated_since_mark, 0, 0));
    const profalloc_type &untagged = *site("grow").parts[0]->type;
    CHECK(!untagged.name && untagged.size_class == 512);
    CHECK(is(untagged.usage->live_since_mark, 7500, 15));
}

static void check_threads()
{
    const profalloc_thread &manager = thread(1), &reader = thread(2), &writer = thread(3);
    CHECK(!strcmp(manager.name, "manager") && manager.has_ended && manager.parent == &thread(0));
    CHECK(!strcmp(reader.name, "reader") && reader.has_ended && reader.parent == &manager);
    CHECK(!strcmp(writer.name, "writer") && !writer.has_ended && writer.parent_number == 1);
    CHECK(!strcmp(writer.parent_name, "manager") && thread(0).system_id == getpid());
    CHECK(passes_through(manager.created_at, "start_manager"));
    CHECK(passes_through(writer.created_at, "manage"));
    CHECK(is(reader.usage->live, 60000, 30) && is(writer.usage->live, 100000, 50));
    const profalloc_site &shared = site("work");
    CHECK(shared.part_count == 2);
    for (size_t i = 0; i < shared.part_count; i++) {
        double count = shared.parts[i]->thread == &reader ? 30 : 50;
        CHECK(is(shared.parts[i]->usage->live, 2000 * count, count));
    }
}

static void check_addresses()
{
    profalloc_chunk chunk;
    CHECK(profalloc_describe(worker_block + 24, &chunk, sizeof chunk) == 1);
    CHECK(chunk.address == worker_block && chunk.offset == 24 && chunk.is_live);
    CHECK(chunk.requested_size == 2000 && chunk.usable_size >= 2000 && chunk.weight == 1);
    CHECK(chunk.thread == 3 && chunk.stack_id == site("work").stack->id);
    CHECK(chunk.type && !strcmp(chunk.type, "job") && chunk.age > pause_seconds / 2);
    CHECK(profalloc_describe(blocks[0], &chunk, sizeof chunk) == 1 && !chunk.is_live);
    for (uintptr_t address : { uintptr_t(0), uintptr_t(&chunk), UINTPTR_MAX })
        CHECK(profalloc_describe(reinterpret_cast<void *>(address), &chunk, sizeof chunk) == 0);
}

static void check_memory()
{
    const profalloc_memory &memory = *snapshot->memory;
    CHECK(memory.resident == memory.live + memory.rounding + memory.slab_free + memory.cached +
                                 memory.metadata + memory.outside);
    CHECK(memory.live > 0 && double(memory.live) <= snapshot->total->live.bytes);
    CHECK(memory.metadata > 0 && memory.outside > 0);
    const profalloc_usage &scattered = *site("scatter").usage;
    CHECK(is(scattered.live, 20000, 100) && scattered.pinned.count == 100);
    CHECK(scattered.pinned.bytes > 0.9 * snapshot->total->pinned.bytes);
    CHECK(scattered.pinned.bytes > mib && memory.slab_free > mib);
}

SITE void allocate_under_control()
{
    fill(2, 111);
}

static void check_control()
{
    struct Events {
        size_t sampled, freed;
    } events = {};
    auto hook = [](const profalloc_chunk *chunk, void *context) {
        free(opaque(malloc(5)));
        auto &counted = *static_cast<Events *>(context);
        (chunk->is_live ? counted.sampled : counted.freed) += chunk->requested_size;
    };
    profalloc_set_hook(hook, &events);
    CHECK(profalloc_is_enabled());
    allocate_under_control();
    profalloc_disable();
    CHECK(!profalloc_is_enabled());
    release(0, 1);
    opaque(malloc(222));
    profalloc_enable();
    profalloc_set_hook(nullptr, nullptr);
    release(1, 2);
    CHECK(events.sampled == 222 && events.freed == 111);
    profalloc_set_sample_rate(UINT64_MAX);
    CHECK(profalloc_get_sample_rate() == UINT64_MAX);
    profalloc_set_sample_rate(1);

    profalloc_amount before = snapshot->total->allocated;
    profalloc_free_snapshot(snapshot);
    snapshot = profalloc_take_snapshot();
    CHECK(snapshot->has_gaps && !snapshot->is_exact);
    CHECK(is(snapshot->total->allocated, before.bytes + 222, before.count + 2));
    CHECK(is(site("allocate_under_control").usage->live, 0, 0));
}

static void print_all(const char *path)
{
    CHECK(profalloc_dump(path) == 0);
    profalloc_print_types(PROFALLOC_ALLOCATED, 4800);
    profalloc_print_threads(1);
    profalloc_print_address(worker_block + 24);
    profalloc_print_address(blocks[0]);
    profalloc_print_address(nullptr);
}

int main(int argument_count, char **arguments)
{
    if (argument_count != 2)
        return 2;
    start_manager();
    leak_records();
    straddle_buckets();
    make_temporaries();
    make_typed();
    build_index();
    scatter();
    fill_cache();
    void *evicted[4];
    std::copy_n(blocks, std::size(evicted), evicted);
    profalloc_amount before_peak = walked();
    reach_peak();
    tie_peak();
    miss_peak();

    CHECK(profalloc_mark() == 0);
    std::for_each(std::begin(evicted), std::end(evicted), free);
    hold_a_while();
    grow();

    profalloc_amount live = walked();
    snapshot = profalloc_take_snapshot();
    check_addresses();
    check_totals(live);
    check_histograms();
    check_peak(before_peak);
    check_growth();
    check_churn();
    check_types();
    check_threads();
    check_memory();
    print_all(arguments[1]);
    check_control();
    printf("%.0f %.0f %.0f %d\n", live.bytes, live.count, before_peak.bytes + peak_block, getpid());
    return failures != 0;
}
