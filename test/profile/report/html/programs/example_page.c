/* Prints the page of a made-up snapshot whose figures the tests know. Its argument names one of
 * `examples`; any other gives an empty heap. */
#include "profile/inspect/snapshot/command_results.h"
#include "profile/inspect/snapshot/faults.h"
#include "profile/report/formats.h"
#include "test/profile/report/html/programs/example_builder.h"

#include <stdio.h>
#include <unistd.h>

enum { LARGE_SITES = 50000, LARGE_DEPTH = 48, LARGE_FANOUT = 4, MOMENTS = 60 };

#define HOSTILE "</script><img src=x onerror='window.wasRun=1'><!-- \"\\&amp;\n\xff\xe2\x80\xae"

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
    const struct holder *holder =
        NEW(struct holder, .kind = HOSTILE, .name = HOSTILE, .retained = KIB, .chunks = 1,
            .chain = list_of(NEW(struct chain_step, .name = HOSTILE)), .step_count = 1);
    example.snapshot->scan =
        NEW(struct profalloc_scan, .holders = list_of((void *)holder), .holder_count = 1);
}

/* Its origin is `depth` frames out from malloc. */
static struct profalloc_stack *wrapped_stack(const char *path, size_t depth)
{
    struct profalloc_stack *stack = parse_stack(path);
    stack->origin = stack->frames[depth];
    return stack;
}

/* One line reached by five paths that part far from it, and every kind of unusual stack. */
static void add_paths(void)
{
    const struct profalloc_thread *thread = add_thread(0, "server");
    const struct profalloc_type *type = add_type(NULL);
    static const char *const paths[] = {
        "main;get;a;b;c;d;remember;xmalloc",  "main;put;a;b;c;d;remember;xmalloc",
        "main;post;a;b;c;d;remember;xmalloc", "main;head;a;b;c;d;remember;xmalloc",
        "main;head;a;b;c;d;remember;xcalloc",
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        add_site(wrapped_stack(paths[i], 1), thread, type, (struct kibibytes){ 30, 30, 30, 0, 0 });
    add_site(wrapped_stack("main;greet;std::basic_string<char>::reserve", 1), thread, type,
             (struct kibibytes){ 100, 100, 100, 0, 0 });

    const struct profalloc_frame *frames[DEEPEST] = { add_frame("bottom", "src/descent.c") };
    for (size_t i = 1; i < DEEPEST; i++)
        frames[i] = i == 1 ? add_frame("descend", "src/descent.c") : frames[1];
    struct profalloc_stack *deep = stack_of(frames, DEEPEST), *folded = parse_stack("old_work");
    deep->is_truncated = deep->is_too_deep = folded->is_truncated = folded->is_folded = true;
    add_site(deep, thread, type, (struct kibibytes){ 50, 50, 50, 0, 0 });
    add_site(folded, thread, type, (struct kibibytes){ .allocated = 900 });
}

/* It freed all but the runtime's leftovers. */
static void add_freed(void)
{
    const struct profalloc_thread *thread = add_thread(0, "server");
    const struct profalloc_type *type = add_type(NULL);
    add_site(parse_stack("start;emergency_pool"), thread, type,
             (struct kibibytes){ 71, 71, 71, 71, 0 });
    add_site(parse_stack("main;load"), thread, type, (struct kibibytes){ 0, 9000, 9000, 0, 0 });
}

static void add_unsampled(void)
{
    example.snapshot->is_exact = false;
    example.snapshot->sample_rate = 512 * KIB;
    add_site(parse_stack("main;load"), add_thread(0, "server"), add_type(NULL),
             (struct kibibytes){ 0, 512, 512, 0, 0 });
}

/* Twenty stacks reach one line. Each has one sample, and the margin of one more that is unseen. */
static void add_early(void)
{
    enum { STACKS = 20, UNSEEN_MARGIN = 1003 * KIB };
    example.snapshot->is_exact = false;
    example.snapshot->sample_rate = 512 * KIB;
    const struct profalloc_thread *thread = add_thread(0, "server");
    const struct profalloc_type *type = add_type(NULL);
    for (int i = 0; i < STACKS; i++) {
        add_site(parse_stack("?;set_up"), thread, type,
                 (struct kibibytes){ .live = 1, .at_peak = i % 2, .allocated = 1 });
        const struct profalloc_site *site = example.sites.items[i];
        struct profalloc_usage *usage = (struct profalloc_usage *)site->usage;
        usage->live.bytes_margin = usage->bytes_allowance = UNSEEN_MARGIN;
    }
    example.total->live.bytes_margin = UNSEEN_MARGIN;
}

/* A loop became four calls, whose stacks differ in nothing but an address. */
static void add_unrolled(void)
{
    const struct profalloc_thread *thread = add_thread(0, "server");
    const struct profalloc_type *type = add_type(NULL);
    add_site(parse_stack("main;other"), thread, type, (struct kibibytes){ 20, 20, 20, 0, 0 });
    for (int i = 0; i < 4; i++)
        add_site(parse_stack("main;fill"), thread, type, (struct kibibytes){ 10, 10, 10, 0, 0 });
}

/* All that it holds came from one site. */
static struct holder *holder_of(const char *kind, const char *name, uint64_t kibibytes, size_t site)
{
    struct holder_share *share = NEW(struct holder_share, .site = example.sites.items[site]);
    add_amount(&share->amount, (double)kibibytes);
    return NEW(struct holder, .kind = kind, .name = name, .retained = kibibytes * KIB,
               .chunks = kibibytes, .shares = list_of(share), .share_count = 1);
}

static void add_scanned(void)
{
    add_server();
    const struct profalloc_site *inserts = example.sites.items[0];
    struct profalloc_frame *frame = (struct profalloc_frame *)inserts->stack->heading;
    frame->file = "src/cache.c";
    frame->line = 77;
    add_leak(2, (struct leaked_kibibytes){ 150, 0 });
    add_leak(3, (struct leaked_kibibytes){ 50, 50 });
    struct holder *cache = holder_of("global", "g_cache", 500, 0);
    struct holder *entries = holder_of("type", "struct entry", 480, 0);
    struct list chain = { 0 }, roots = { 0 };
    append(&chain, NEW(struct chain_step, 8, 0x7f1000, KIB, .name = "buckets"));
    append(&chain, NEW(struct chain_step, 24, 0x7f2000, KIB, .name = NULL));
    entries->chain = (const void *)chain.items;
    entries->step_count = chain.count;
    cache->holders = list_of(entries);
    cache->holder_count = 1;
    append(&roots, cache);
    append(&roots, holder_of("stack", "T0", 300, 1));
    example.snapshot->scan =
        NEW(struct profalloc_scan, .stopped_seconds = 0.25, .live = { 1000 * KIB, 1000 },
            .unreachable = { 200 * KIB, 200 }, .directly_unreachable = { 50 * KIB, 50 },
            .holders = (const void *)roots.items, .holder_count = roots.count);

    example.memory->files = 900 * KIB;
    example.memory->stacks = 70 * KIB;
    example.memory->shared = 30 * KIB;
    example.memory->anonymous = 1000 * KIB;
    append(&example.mapping_sites,
           NEW(struct profalloc_mapping_site, 0, parse_stack("main;grow_arena"),
               .mapped = 4096 * KIB, .resident = 800 * KIB, .count = 2));
}

static void add_core(void)
{
    add_scanned();
    example.snapshot->is_from_core = true;
    example.snapshot->scan = NEW(struct profalloc_scan, .stopped_seconds = 0);
}

static void add_cyclic(void)
{
    add_scanned();
    struct profalloc_scan *scan = (struct profalloc_scan *)example.snapshot->scan;
    struct holder *object = (struct holder *)scan->holders[0]->holders[0];
    struct holder *field = holder_of("field", "Cache::<b>rows", 470, 0);
    field->type = "std::deque<Row>";
    field->is_guess = true;
    field->path = "g_cache->rows";
    field->chain =
        list_of(NEW(struct chain_step, .address = 0x7000, .size = 64, .field = "Cache::rows"));
    field->step_count = object->holder_count = scan->cycle_count = 1;
    object->holders = list_of(field);
    scan->cycles = list_of(NEW(struct leak_cycle, .path = "Row::next -> Row", .count = 25,
                               .leaked = { 50 * KIB, 50 }));
    scan->field_advice = "install gdb";
}

static void add_incident(void)
{
    add_scanned();
    struct profalloc_scan *scan = (struct profalloc_scan *)example.snapshot->scan;
    scan->unseen = "a shared file";
    scan->ignored = (struct chunk_count){ 2 * KIB, 2 };
    ((struct profalloc_site *)example.sites.items[3])->program = "gzip";
    const void *processes =
        list_of(NEW(struct profalloc_process, 4243, "worker", .resident = 310 * MIB,
                    .live = 300 * MIB, .has_ended = true));
    example.snapshot->host =
        NEW(struct profalloc_host, .cgroup_limit = 512 * MIB, .cgroup_used = 480 * MIB,
            .has_ended = true, .was_killed = true, .processes = processes, .process_count = 1);
}

static const struct block_event *event_at(const char *path, uint64_t thread, double time)
{
    return NEW(struct block_event, time, thread, 0, thread == 0 ? "server" : HOSTILE,
               parse_stack(path), thread == 0 ? NULL : parse_stack("main;start_workers"));
}

static void add_faulty(void)
{
    add_scanned();
    struct list faults = { 0 }, pointers = { 0 };
    append(&pointers, NEW(struct dangling_pointer, "global", "last_session", .offset = 0));
    append(&pointers, NEW(struct dangling_pointer, "chunk", "route", 8, 0x7f3000, 16,
                          "route::session", "routes"));
    append(&faults,
           NEW(struct fault, "heap-use-after-free", "read", 4242, 3, 0x7f9008, 0x7f9000, 48,
               { event_at("main;count_hit", 0, 3), event_at("reap;expire", 1, 2),
                 event_at("main;open_session", 0, 1) },
               true, 5, (const void *)pointers.items, pointers.count));
    append(&faults,
           NEW(struct fault, "heap-buffer-overflow", "write before exit", 4242, 1, 0x7fa015,
               0x7fa000, 21, .events[ALLOCATED] = event_at("main;copy_name", 0, 4)));
    example.snapshot->guards = NEW(struct profalloc_guards, "all", 100, 900, 7, 0,
                                   (const void *)faults.items, faults.count);
}

static void add_foreign(void)
{
    add_freed();
    example.snapshot->other_malloc = "libother.so";
    example.snapshot->scan = NEW(struct profalloc_scan, .stopped_seconds = 0);
}

/* Whatever may be unknown is: a stripped library, generated code, and a thread's origin. */
static void add_bare(void)
{
    struct profalloc_thread *thread = add_thread(1, "");
    thread->parent_number = PROFALLOC_THREAD_UNKNOWN;
    thread->parent_name = example.snapshot->command = "";
    const struct profalloc_type *type = add_type(NULL);
    add_site(parse_stack("?"), thread, type, (struct kibibytes){ 2, 2, 2, 2, 2 });
    example.module->build_id = "5ca1ab1e00112233445566778899aabbccddeeff";
    example.module = NULL;
    add_site(parse_stack("?"), thread, type, (struct kibibytes){ 1, 1, 1, 1, 1 });
}

/* Generated functions of one name, in two files. */
static void add_scripts(void)
{
    const struct profalloc_thread *thread = add_thread(0, "python3");
    const struct profalloc_type *type = add_type(NULL);
    example.module = NULL;
    for (int i = 0; i < 2; i++) {
        const struct profalloc_frame *frame = add_frame("<module>", NULL);
        struct profalloc_frame *own = (struct profalloc_frame *)frame;
        own->file = own->full_path = i == 0 ? "/srv/shop.py" : "/srv/cart.py";
        own->symbol = i == 0 ? "py::<module>:/srv/shop.py" : "py::<module>:/srv/cart.py";
        double size = i == 0 ? 3 : 1;
        add_site(stack_of(&frame, 1), thread, type,
                 (struct kibibytes){ size, size, size, size, 0 });
    }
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
        { "server", add_server },     { "sampled", add_sampled },     { "hostile", add_hostile },
        { "bare", add_bare },         { "large", add_large },         { "paths", add_paths },
        { "freed", add_freed },       { "unsampled", add_unsampled }, { "scanned", add_scanned },
        { "cyclic", add_cyclic },     { "core", add_core },           { "early", add_early },
        { "unrolled", add_unrolled }, { "incident", add_incident },   { "foreign", add_foreign },
        { "faulty", add_faulty },     { "scripts", add_scripts },
    };
    example.arena = arena;
    example.total = NEW(struct profalloc_usage, .mean_age = 0);
    example.module = NEW(struct profalloc_module, .path = "/usr/bin/server", .build_id = "");
    example.memory = NEW(struct profalloc_memory, .rounding = 100 * KIB, .slab_free = 200 * KIB,
                         .cached = 300 * KIB, .metadata = 400 * KIB, .outside = 2000 * KIB);
    struct profalloc_snapshot *snapshot = example.snapshot =
        NEW(struct profalloc_snapshot, .process_id = 4242, .peak_process_id = 4242,
            .command = "server --port 80", .time = MOMENTS, .mark_time = 40, .sample_rate = 1,
            .is_exact = true, .total = example.total, .modules = list_of(example.module),
            .module_count = 1, .memory = example.memory);
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        if (strcmp(name, examples[i].name) == 0) {
            examples[i].add();
            add_history(snapshot);
        }
    }
    append(&example.buckets, bucket_of(example.total));
    example.memory->live = (uint64_t)example.total->live.bytes;
    example.memory->resident = example.memory->live + 3000 * KIB;
#define PUBLISH(field, count_field) \
    snapshot->field = (const void *)example.field.items, snapshot->count_field = example.field.count
    PUBLISH(frames, frame_count);
    PUBLISH(sites, site_count);
    PUBLISH(types, type_count);
    PUBLISH(threads, thread_count);
    PUBLISH(buckets, bucket_count);
    PUBLISH(timeline, timeline_count);
    PUBLISH(mapping_sites, mapping_site_count);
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
