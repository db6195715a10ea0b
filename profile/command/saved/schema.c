/* The members of JSON version 1. A new one takes a line here, with ADDED. */
#include "profile/command/saved/schema.h"

#include "profalloc.h"

#define MEMBER(owner, field, its_kind, ...)                              \
    {                                                                    \
        .name = #field, .kind = KIND_##its_kind,                         \
        .offset = offsetof(struct profalloc_##owner, field), __VA_ARGS__ \
    }
#define OF(name) .record = (&name##_record)
#define OR_NULL .may_be_null = true
#define ADDED .is_optional = true
#define MANY(owner, field, kind, item)   \
    MEMBER(owner, field, kind, OF(item), \
           .count_offset = offsetof(struct profalloc_##owner, item##_count))

#define RECORD(type, list, ...)                                                    \
    {                                                                              \
        .name = #type, .size = sizeof(struct profalloc_##type), .members = (list), \
        .member_count = COUNT_OF(list), __VA_ARGS__                                \
    }
#define WITH_USAGE(type) .usage_offset = offsetof(struct profalloc_##type, usage)

static const struct record amount_record, memory_record, module_record, frame_record, stack_record,
    bucket_record, part_record, site_record, type_record, thread_record, moment_record, peak_record;

static const struct member amount_members[] = {
    MEMBER(amount, bytes, FIGURE),        MEMBER(amount, count, FIGURE),
    MEMBER(amount, bytes_margin, FIGURE), MEMBER(amount, count_margin, FIGURE),
    MEMBER(amount, samples, UNSIGNED),
};

static const struct member usage_members[] = {
    MEMBER(usage, live, INSIDE, OF(amount)),
    MEMBER(usage, allocated, INSIDE, OF(amount)),
    MEMBER(usage, live_since_mark, INSIDE, OF(amount)),
    MEMBER(usage, allocated_since_mark, INSIDE, OF(amount)),
    MEMBER(usage, change, INSIDE, OF(amount)),
    MEMBER(usage, at_peak, INSIDE, OF(amount)),
    MEMBER(usage, pinned, INSIDE, OF(amount)),
    MEMBER(usage, smallest_live, SIZE),
    MEMBER(usage, largest_live, SIZE),
    MEMBER(usage, smallest_allocated, SIZE),
    MEMBER(usage, largest_allocated, SIZE),
    MEMBER(usage, mean_lifetime, FIGURE),
    MEMBER(usage, mean_age, FIGURE),
    MEMBER(usage, oldest_age, FIGURE),
};

static const struct member memory_members[] = {
    MEMBER(memory, resident, UNSIGNED), MEMBER(memory, live, UNSIGNED),
    MEMBER(memory, rounding, UNSIGNED), MEMBER(memory, slab_free, UNSIGNED),
    MEMBER(memory, cached, UNSIGNED),   MEMBER(memory, metadata, UNSIGNED),
    MEMBER(memory, outside, UNSIGNED),  MEMBER(memory, untouched, UNSIGNED),
};

static const struct member module_members[] = {
    MEMBER(module, path, TEXT),   MEMBER(module, build_id, TEXT),    MEMBER(module, start, ADDRESS),
    MEMBER(module, end, ADDRESS), MEMBER(module, is_unloaded, FLAG),
};

static const struct member frame_members[] = {
    MEMBER(frame, function, TEXT, OR_NULL),
    MEMBER(frame, symbol, TEXT, OR_NULL),
    MEMBER(frame, file, TEXT, OR_NULL),
    MEMBER(frame, full_path, TEXT, OR_NULL),
    MEMBER(frame, line, SMALL),
    MEMBER(frame, is_inlined, FLAG),
    MEMBER(frame, address, ADDRESS),
    MEMBER(frame, module, INDEX, OF(module), OR_NULL),
    MEMBER(frame, offset, ADDRESS),
};

static const struct member stack_members[] = {
    MEMBER(stack, id, SMALL),
    MEMBER(stack, is_truncated, FLAG),
    MANY(stack, frames, INDEXES, frame),
    MEMBER(stack, heading, INDEX, OF(frame), OR_NULL),
};

static const struct member bucket_members[] = {
    MEMBER(bucket, from_size, SIZE),
    MEMBER(bucket, to_size, SIZE),
    MEMBER(bucket, live, INSIDE, OF(amount)),
    MEMBER(bucket, allocated, INSIDE, OF(amount)),
};

static const struct member part_members[] = {
    MEMBER(part, thread, INDEX, OF(thread)),
    MEMBER(part, type, INDEX, OF(type)),
};

/* A site's function, file and line only repeat its heading's. */
static const struct member site_members[] = {
    MEMBER(site, stack, POINTER, OF(stack)),
    MANY(site, buckets, LIST, bucket),
    MANY(site, parts, LIST, part),
};

static const struct member type_members[] = {
    MEMBER(type, name, TEXT, OR_NULL),
    MEMBER(type, size_class, UNSIGNED),
};

static const struct member thread_members[] = {
    MEMBER(thread, number, THREAD),
    MEMBER(thread, name, TEXT),
    MEMBER(thread, system_id, ID),
    MEMBER(thread, has_ended, FLAG),
    MEMBER(thread, parent_number, PARENT),
    MEMBER(thread, parent_name, TEXT),
    MEMBER(thread, parent, INDEX, OF(thread), OR_NULL),
    MEMBER(thread, created_at, POINTER, OF(stack), OR_NULL),
};

static const struct member moment_members[] = {
    MEMBER(moment, time, TIME),
    MEMBER(moment, bytes, FIGURE),
    MEMBER(moment, site, INDEX, OF(site), OR_NULL),
};

static const struct member peak_members[] = {
    MEMBER(moment, time, TIME),
    MEMBER(moment, bytes, FIGURE),
    MEMBER(moment, site, INDEX, OF(site)),
};

static const struct member snapshot_members[] = {
    MEMBER(snapshot, process_id, ID),
    MEMBER(snapshot, command, TEXT),
    MEMBER(snapshot, start_time, FIGURE),
    MEMBER(snapshot, time, TIME),
    MEMBER(snapshot, mark_time, TIME),
    MEMBER(snapshot, sample_rate, UNSIGNED),
    MEMBER(snapshot, is_exact, FLAG),
    MEMBER(snapshot, has_gaps, FLAG),
    MEMBER(snapshot, lost_samples, UNSIGNED),
    MEMBER(snapshot, lost_stacks, UNSIGNED),
    MEMBER(snapshot, peak_process_id, ID),
    MEMBER(snapshot, total, POINTER, OF(usage)),
    MEMBER(snapshot, memory, POINTER, OF(memory)),
    MANY(snapshot, sites, TABLE, site),
    MANY(snapshot, types, TABLE, type),
    MANY(snapshot, threads, TABLE, thread),
    MANY(snapshot, buckets, LIST, bucket),
    MANY(snapshot, peaks, LIST, peak),
    MEMBER(snapshot, timeline, LIST, OF(moment),
           .count_offset = offsetof(struct profalloc_snapshot, timeline_count)),
    MANY(snapshot, frames, TABLE, frame),
    MANY(snapshot, modules, TABLE, module),
};

const struct record snapshot_record = RECORD(snapshot, snapshot_members);
const struct record usage_record = RECORD(usage, usage_members);
static const struct record amount_record = RECORD(amount, amount_members);
static const struct record memory_record = RECORD(memory, memory_members);
static const struct record stack_record = RECORD(stack, stack_members);
static const struct record bucket_record = RECORD(bucket, bucket_members);
static const struct record moment_record = RECORD(moment, moment_members);
static const struct record peak_record = RECORD(moment, peak_members);
static const struct record part_record = RECORD(part, part_members, WITH_USAGE(part));
static const struct record module_record = RECORD(module, module_members, .table = MODULES);
static const struct record frame_record = RECORD(frame, frame_members, .table = FRAMES);
static const struct record site_record =
    RECORD(site, site_members, WITH_USAGE(site), .table = SITES);
static const struct record type_record =
    RECORD(type, type_members, WITH_USAGE(type), .table = TYPES);
static const struct record thread_record =
    RECORD(thread, thread_members, WITH_USAGE(thread), .table = THREADS);
