/* Builds snapshots by hand. */
#include "test/profile/report/text/fixture.h"

#define APPEND(snapshot, noun, item) \
    ((const void **)(snapshot).noun##s)[(snapshot).noun##_count++] = (item)

static struct arena memory;

static void *new_array(size_t capacity)
{
    return ARENA_NEW(&memory, void *, capacity + 1);
}

struct fake *new_fake(size_t capacity)
{
    struct fake *fake = ARENA_NEW(&memory, struct fake, 1);
    fake->snapshot = (struct profalloc_snapshot){
        .process_id = 77,
        .peak_process_id = 77,
        .command = "server --fast",
        .time = 90,
        .sample_rate = 1,
        .is_exact = 1,
        .total = &fake->total,
        .memory = &fake->memory,
        .sites = new_array(capacity),
        .types = new_array(capacity),
        .threads = new_array(capacity),
        .buckets = new_array(capacity),
        .peaks = new_array(capacity),
        .frames = new_array(capacity),
    };
    fake->module.path = "/bin/server";
    fake->main_frame = (struct profalloc_frame){ .address = 0x1230,
                                                 .module = &fake->module,
                                                 .function = "main",
                                                 .file = "src/main.c",
                                                 .line = 12 };
    APPEND(fake->snapshot, frame, &fake->main_frame);
    add_thread(fake, "server", NULL);
    return fake;
}

struct fake_thread *add_thread(struct fake *fake, const char *name, struct fake_thread *parent)
{
    struct fake_thread *added = ARENA_NEW(&memory, struct fake_thread, 1);
    added->thread = (struct profalloc_thread){
        .index = fake->snapshot.thread_count,
        .number = fake->snapshot.thread_count,
        .name = name,
        .parent_number = parent ? parent->thread.number : PROFALLOC_THREAD_UNKNOWN,
        .parent_name = parent ? parent->thread.name : "",
        .parent = parent ? &parent->thread : NULL,
        .usage = &added->usage,
    };
    APPEND(fake->snapshot, thread, &added->thread);
    return fake->latest_thread = added;
}

static void add_live(struct profalloc_usage *usage, double bytes, double count)
{
    usage->live.bytes += bytes;
    usage->live.count += count;
    usage->live.samples++;
    usage->allocated = usage->live;
}

static void set_stack(struct fake *fake, struct fake_site *added, const char *function)
{
    added->frame = (struct profalloc_frame){
        .index = fake->snapshot.frame_count,
        .address = 0x11a9,
        .offset = 0x1a9,
        .module = &fake->module,
        .function = function,
        .file = "src/table.c",
        .line = 41,
    };
    APPEND(fake->snapshot, frame, &added->frame);
    added->frames[0] = &added->frame;
    added->frames[1] = &fake->main_frame;
    added->stack = (struct profalloc_stack){ .frames = added->frames,
                                             .frame_count = COUNT_OF(added->frames),
                                             .heading = &added->frame };
}

struct fake_site *add_site(struct fake *fake, const char *function, double bytes, double count)
{
    struct fake_site *added = ARENA_NEW(&memory, struct fake_site, 1);
    set_stack(fake, added, function);
    add_live(&added->usage, bytes, count);
    add_live(&fake->latest_thread->usage, bytes, count);
    add_live(&fake->total, bytes, count);
    added->type = (struct profalloc_type){ fake->snapshot.type_count, function, 0, &added->usage };
    added->bucket = (struct profalloc_bucket){ 1025, 8192, added->usage.live, added->usage.live };
    added->buckets[0] = &added->bucket;
    added->part = (struct profalloc_part){ &added->site, &fake->latest_thread->thread, &added->type,
                                           .usage = &added->usage };
    added->parts[0] = &added->part;
    added->site = (struct profalloc_site){ fake->snapshot.site_count,
                                           &added->stack,
                                           &added->usage,
                                           added->buckets,
                                           1,
                                           added->parts,
                                           .part_count = 1 };
    APPEND(fake->snapshot, site, &added->site);
    APPEND(fake->snapshot, type, &added->type);
    if (fake->snapshot.bucket_count == 0)
        APPEND(fake->snapshot, bucket, &added->bucket);
    return added;
}

void add_peak(struct fake *fake, struct fake_site *site, double time)
{
    site->peak = (struct profalloc_moment){ time, fake->total.live.bytes, &site->site };
    site->usage.at_peak = site->usage.live;
    fake->total.at_peak = fake->total.live;
    APPEND(fake->snapshot, peak, &site->peak);
}

static void add_margins(struct profalloc_usage *usage, uint64_t samples_per_site)
{
    usage->live.bytes_margin = usage->live.bytes / 10;
    usage->live.count_margin = usage->live.count / 10;
    usage->live.samples *= samples_per_site;
    usage->allocated = usage->live;
}

void make_sampled(struct fake *fake, uint64_t samples_per_site)
{
    fake->snapshot.is_exact = 0;
    fake->snapshot.sample_rate = 512 * KIB;
    add_margins(&fake->total, samples_per_site);
    for (size_t i = 0; i < fake->snapshot.site_count; i++)
        add_margins(&((struct fake_site *)fake->snapshot.sites[i])->usage, samples_per_site);
}

static struct writer capturing;

static int fail_on_overflow(struct writer *writer, const char *bytes, size_t size)
{
    fail_msg("the text is longer than %zu bytes", size);
    return 0;
}

struct writer *capture(void)
{
    static char buffer[MIB];
    capturing =
        (struct writer){ .buffer = buffer, .capacity = sizeof buffer, .sink = fail_on_overflow };
    return &capturing;
}

const char *captured(void)
{
    return pfa_arena_copy_text(&memory, capturing.buffer, capturing.used);
}

struct report *open_fake_report(const struct fake *fake)
{
    struct report *report = ARENA_NEW(&memory, struct report, 1);
    assert_true(pfa_open_report(report, capture(), &fake->snapshot, &memory));
    return report;
}

const char *text_of(format_function *format, const struct fake *fake)
{
    struct arena scratch = { 0 };
    format(capture(), &fake->snapshot, &scratch);
    assert_false(scratch.has_failed);
    pfa_arena_free(&scratch);
    return captured();
}
