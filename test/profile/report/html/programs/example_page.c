/* Prints the page of a made-up snapshot whose figures the tests know. Its argument is "server",
 * "sampled", "hostile", "bare", "large" or "empty". */
#include "profile/report/formats.h"
#include "profile/support/collections.h"

#include <stdio.h>
#include <unistd.h>

enum { LARGE_SITES = 50000, LARGE_DEPTH = 48, LARGE_FANOUT = 4, DEEPEST = 64, MOMENTS = 60 };

#define HOSTILE "</script><img src=x onerror='window.wasRun=1'><!-- \"\\&amp;\n\xff\xe2\x80\xae"

static struct {
    struct arena *arena;
    struct profalloc_snapshot *snapshot;
    struct profalloc_usage *total;
    struct profalloc_module *module;
    struct list frames, sites, types, threads, buckets, timeline;
} example;

#define NEW(type, ...) \
    memcpy(ARENA_NEW(example.arena, type, 1), &(type){ __VA_ARGS__ }, sizeof(type))

static void *append(struct list *list, void *item)
{
    pfa_list_append(example.arena, list, item);
    return item;
}

static const void *list_of(void *item)
{
    return NEW(void *, item);
}

static const struct profalloc_frame *add_frame(const char *function, const char *file)
{
    size_t index = example.frames.count;
    return append(&example.frames,
                  NEW(struct profalloc_frame, .index = index, .module = example.module,
                      .address = 0x7f0000 + index, .offset = 0x1000 + index, .function = function,
                      .file = file, .line = file ? 10 : 0));
}

/* Innermost first. */
static struct profalloc_stack *stack_of(const struct profalloc_frame **frames, size_t count)
{
    const void **copy = ARENA_NEW(example.arena, const void *, count + 1);
    memcpy(copy, frames, count * sizeof *copy);
    return NEW(struct profalloc_stack, .frames = (const void *)copy, .frame_count = count,
               .heading = copy[0]);
}

/* From a path such as "main;serve;parse", where "?" is a function without a name. */
static struct profalloc_stack *parse_stack(const char *path)
{
    const struct profalloc_frame *frames[DEEPEST], **first = frames + DEEPEST;
    char *rest = pfa_arena_copy_text(example.arena, path, strlen(path));
    for (char *name; (name = strsep(&rest, ";")) && *name;)
        *--first = *name == '?' ? add_frame(NULL, NULL) : add_frame(name, "src/server.c");
    return stack_of(first, (size_t)(frames + DEEPEST - first));
}

static const struct profalloc_type *add_type(const char *name)
{
    return append(&example.types, NEW(struct profalloc_type, .index = example.types.count,
                                      .name = name, .size_class = name ? 0 : KIB,
                                      .usage = NEW(struct profalloc_usage, .mean_age = 0)));
}

static struct profalloc_thread *add_thread(uint64_t number, const char *name)
{
    return append(&example.threads,
                  NEW(struct profalloc_thread, .index = example.threads.count, .number = number,
                      .name = name, .system_id = 4242 + (int64_t)example.threads.count,
                      .parent_name = "server",
                      .usage = NEW(struct profalloc_usage, .mean_age = 0)));
}

/* Every allocation is of 1 KiB. */
struct kibibytes {
    double live, at_peak, allocated, change, pinned;
};

static void add_amount(struct profalloc_amount *amount, double count)
{
    amount->bytes += count * KIB;
    amount->count += count;
    amount->samples += (uint64_t)GREATER(count, 0);
    if (!example.snapshot->is_exact)
        amount->bytes_margin = GREATER(amount->bytes, -amount->bytes) / 10;
}

static void add_usage(const struct profalloc_usage *to, struct kibibytes sizes)
{
    struct profalloc_usage *usage = (struct profalloc_usage *)to;
    add_amount(&usage->live, sizes.live);
    add_amount(&usage->at_peak, sizes.at_peak);
    add_amount(&usage->allocated, sizes.allocated);
    add_amount(&usage->change, sizes.change);
    add_amount(&usage->pinned, sizes.pinned);
    usage->smallest_live = usage->largest_live = KIB;
    usage->smallest_allocated = usage->largest_allocated = KIB;
}

static struct profalloc_bucket *bucket_of(const struct profalloc_usage *usage)
{
    return NEW(struct profalloc_bucket, KIB / 2 + 1, KIB, usage->live, usage->allocated);
}

static void add_site(const struct profalloc_stack *stack, const struct profalloc_thread *thread,
                     const struct profalloc_type *type, struct kibibytes sizes)
{
    const struct profalloc_usage *usage = NEW(struct profalloc_usage, .mean_age = 0);
    const struct profalloc_usage *sums[] = { usage, thread->usage, type->usage, example.total };
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        add_usage(sums[i], sizes);
    struct profalloc_part *part = NEW(struct profalloc_part, NULL, thread, type, usage);
    part->site = append(&example.sites, NEW(struct profalloc_site, example.sites.count, stack,
                                            usage, list_of(bucket_of(usage)), 1, list_of(part), 1));
}

static void add_server(void)
{
    struct profalloc_thread *first = add_thread(0, "server"), *worker = add_thread(1, "worker");
    worker->created_at = parse_stack("main;start_workers");
    const struct profalloc_type *entry = add_type("struct entry"), *untagged = add_type(NULL);
    add_site(parse_stack("main;serve;cache_insert"), worker, entry,
             (struct kibibytes){ 500, 400, 600, 300, 0 });
    add_site(parse_stack("main;load_table"), first, untagged,
             (struct kibibytes){ 300, 900, 900, -600, 40 });
    add_site(parse_stack("main;serve;parse;parse;operator[]"), worker, untagged,
             (struct kibibytes){ 150, 100, 200, 50, 0 });
    struct profalloc_stack *cut = parse_stack("?;Zlib_init");
    cut->is_truncated = true;
    add_site(cut, first, untagged, (struct kibibytes){ 50, 50, 50, 0, 0 });
    add_site(parse_stack("main;serve;reply"), worker, untagged,
             (struct kibibytes){ 0, 50, 8490, 0, 0 });
}

static void add_sampled(void)
{
    example.snapshot->is_exact = false;
    example.snapshot->has_gaps = true;
    example.snapshot->sample_rate = 512 * KIB;
    example.snapshot->lost_samples = 7;
    example.snapshot->lost_stacks = 24;
    example.snapshot->peak_process_id = 4000;
    add_server();
    add_site(parse_stack("main;Index<std::map<std::string, std::vector<int> >, "
                         "Order>::operator<(Key<int> const&)"),
             example.threads.items[0], example.types.items[1],
             (struct kibibytes){ .allocated = 1 });
    add_site(parse_stack(""), add_thread(PROFALLOC_THREAD_OTHERS, ""), example.types.items[1],
             (struct kibibytes){ 24, 24, 24, 0, 0 });
}

static void add_hostile(void)
{
    example.snapshot->command = example.module->path = HOSTILE;
    const struct profalloc_frame *frames[] = { add_frame(HOSTILE, HOSTILE),
                                               add_frame("__proto__", NULL),
                                               add_frame(NULL, NULL) };
    struct profalloc_thread *thread = add_thread(1, HOSTILE);
    thread->parent_name = HOSTILE;
    thread->created_at = stack_of(frames, COUNT_OF(frames));
    add_site(thread->created_at, thread, add_type(HOSTILE), (struct kibibytes){ 1, 1, 1, 1, 1 });
}

/* Whatever may be unknown is: a stripped library, generated code, and a thread's origin. */
static void add_bare(void)
{
    struct profalloc_thread *thread = add_thread(1, "");
    thread->parent_number = PROFALLOC_THREAD_UNKNOWN;
    thread->parent_name = example.snapshot->command = "";
    const struct profalloc_type *type = add_type(NULL);
    add_site(parse_stack("?"), thread, type, (struct kibibytes){ 2, 2, 2, 2, 2 });
    example.module = NULL;
    add_site(parse_stack("?"), thread, type, (struct kibibytes){ 1, 1, 1, 1, 1 });
}

/* Site N takes the path that N's digits in base LARGE_FANOUT spell, over and over, to leaf_N. */
static void add_large(void)
{
    const struct profalloc_thread *thread = add_thread(0, "server");
    const struct profalloc_type *type = add_type(NULL);
    const struct profalloc_frame *steps[LARGE_FANOUT] = {
        add_frame("north", NULL),
        add_frame("east", NULL),
        add_frame("south", NULL),
        add_frame("west", NULL),
    };
    for (int site = 1; site <= LARGE_SITES; site++) {
        char *name = ARENA_NEW(example.arena, char, DEEPEST);
        (void)snprintf(name, DEEPEST, "leaf_%d", site);
        const struct profalloc_frame *frames[LARGE_DEPTH] = { add_frame(name, "src/leaves.c") };
        for (int depth = LARGE_DEPTH - 1, digits = site; depth > 0; depth--) {
            frames[depth] = steps[digits % LARGE_FANOUT];
            digits = digits >= LARGE_FANOUT ? digits / LARGE_FANOUT : site;
        }
        double live = site == 1 ? LARGE_SITES : 1;
        add_site(stack_of(frames, LARGE_DEPTH), thread, type,
                 (struct kibibytes){ live, live, live + site, live, 0 });
    }
}

/* The heap rises to its peak at half time, and falls to what is live. */
static void add_history(struct profalloc_snapshot *snapshot)
{
    double peak = example.total->at_peak.bytes, live = example.total->live.bytes;
    for (int i = 0; i <= MOMENTS; i++) {
        double way = 2.0 * i / MOMENTS;
        double bytes = way <= 1 ? peak * way : peak + (live - peak) * (way - 1);
        append(&example.timeline, NEW(struct profalloc_moment, i, bytes, NULL));
    }
    snapshot->peaks =
        list_of(NEW(struct profalloc_moment, MOMENTS / 2.0, peak, example.sites.items[0]));
    snapshot->peak_count = 1;
}

static const struct profalloc_snapshot *example_snapshot(struct arena *arena, const char *name)
{
    static const struct {
        const char *name;
        void (*add)(void);
    } examples[] = {
        { "server", add_server }, { "sampled", add_sampled }, { "hostile", add_hostile },
        { "bare", add_bare },     { "large", add_large },
    };
    example.arena = arena;
    example.total = NEW(struct profalloc_usage, .mean_age = 0);
    example.module = NEW(struct profalloc_module, .path = "/usr/bin/server", .build_id = "");
    struct profalloc_snapshot *snapshot = example.snapshot =
        NEW(struct profalloc_snapshot, .process_id = 4242, .peak_process_id = 4242,
            .command = "server --port 80", .time = MOMENTS, .mark_time = 40, .sample_rate = 1,
            .is_exact = true, .total = example.total, .modules = list_of(example.module),
            .module_count = 1);
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        if (strcmp(name, examples[i].name) == 0) {
            examples[i].add();
            add_history(snapshot);
        }
    }
    append(&example.buckets, bucket_of(example.total));
    uint64_t live = (uint64_t)example.total->live.bytes;
    snapshot->memory = NEW(struct profalloc_memory, .resident = live + 3000 * KIB, .live = live,
                           .rounding = 100 * KIB, .slab_free = 200 * KIB, .cached = 300 * KIB,
                           .metadata = 400 * KIB, .outside = 2000 * KIB);
#define PUBLISH(field, count_field) \
    snapshot->field = (const void *)example.field.items, snapshot->count_field = example.field.count
    PUBLISH(frames, frame_count);
    PUBLISH(sites, site_count);
    PUBLISH(types, type_count);
    PUBLISH(threads, thread_count);
    PUBLISH(buckets, bucket_count);
    PUBLISH(timeline, timeline_count);
    return snapshot;
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    static char buffer[64 * KIB];
    struct arena arena = { 0 };
    struct writer out = pfa_writer_to_descriptor(STDOUT_FILENO, buffer, sizeof buffer);
    pfa_format_html(&out, example_snapshot(&arena, arguments[1]), &arena);
    return pfa_writer_flush(&out) != 0 || arena.has_failed;
}
