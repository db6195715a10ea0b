/* Members have the names of the structs' fields, and pointers become indexes. A new one takes a
 * line here, with ADDED. docs/formats.md promises that none is ever renamed or removed. */
#include "profile/report/json_members.h"

#include "profile/inspect/snapshot/command_results.h"
#include "profile/inspect/snapshot/faults.h"

/* FIELD and STRUCT take a struct's whole name, MEMBER and RECORD a public one's without prefix. */
#define FIELD(owner, field, its_kind, ...)                                                \
    {                                                                                     \
        .name = #field, .kind = KIND_##its_kind, .offset = offsetof(struct owner, field), \
        __VA_ARGS__                                                                       \
    }
#define MEMBER(owner, ...) FIELD(profalloc_##owner, __VA_ARGS__)
#define COUNTED_BY(owner, field) .count_offset = offsetof(struct owner, field)
#define OF(name) .record = (&name##_record)
#define OR_NULL .may_be_null = true
#define DETAIL .is_detail = true
#define ADDED .is_optional = true
#define ONLY_WITH(what) .need = NEEDS_##what, OR_NULL, ADDED
#define HEADING(owner)                                                                             \
    {                                                                                              \
        .name = "function", .kind = KIND_HEADING, DETAIL, .offset = offsetof(struct owner, stack), \
        ADDED                                                                                      \
    }
#define MANY(owner, field, kind, item, ...) \
    MEMBER(owner, field, kind, OF(item), COUNTED_BY(profalloc_##owner, item##_count), __VA_ARGS__)

#define STRUCT(type, its_name, list, ...)                                   \
    {                                                                       \
        .name = (its_name), .size = sizeof(struct type), .members = (list), \
        .member_count = COUNT_OF(list), __VA_ARGS__                         \
    }
#define RECORD(type, ...) STRUCT(profalloc_##type, #type, __VA_ARGS__)
#define WITH_USAGE(type) .usage_offset = offsetof(struct profalloc_##type, usage)

static const struct record amount_record, memory_record, module_record, frame_record, stack_record,
    bucket_record, part_record, site_record, type_record, thread_record, moment_record, peak_record,
    mapping_site_record, share_record, step_record, cycle_record, holder_record, chunk_count_record,
    scan_record, process_record, host_record, event_record, pointer_record, fault_record,
    guards_record;

static const struct member amount_members[] = {
    MEMBER(amount, bytes, BYTES),        MEMBER(amount, count, COUNT),
    MEMBER(amount, bytes_margin, BYTES), MEMBER(amount, count_margin, COUNT),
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
    MEMBER(usage, unreachable, INSIDE, OF(amount), ONLY_WITH(SCAN)),
    MEMBER(usage, directly_unreachable, INSIDE, OF(amount), ONLY_WITH(SCAN)),
    MEMBER(usage, unscaled_live, INSIDE, OF(amount), ADDED, DETAIL, .stand_in = &usage_members[0]),
    MEMBER(usage, unscaled_allocated, INSIDE, OF(amount), ADDED, DETAIL,
           .stand_in = &usage_members[1]),
    MEMBER(usage, smallest_live, SIZE),
    MEMBER(usage, largest_live, SIZE),
    MEMBER(usage, smallest_allocated, SIZE),
    MEMBER(usage, largest_allocated, SIZE),
    MEMBER(usage, mean_lifetime, TIME),
    MEMBER(usage, mean_age, TIME),
    MEMBER(usage, oldest_age, TIME),
    MEMBER(usage, bytes_allowance, BYTES, ADDED),
    MEMBER(usage, count_allowance, COUNT, ADDED),
    MEMBER(usage, untouched, BYTES, ADDED),
};

static const struct member memory_members[] = {
    MEMBER(memory, resident, UNSIGNED),
    MEMBER(memory, live, UNSIGNED),
    MEMBER(memory, rounding, UNSIGNED),
    MEMBER(memory, slab_free, UNSIGNED),
    MEMBER(memory, cached, UNSIGNED),
    MEMBER(memory, metadata, UNSIGNED),
    MEMBER(memory, outside, UNSIGNED),
    MEMBER(memory, untouched, UNSIGNED),
    MEMBER(memory, stacks, UNSIGNED, ONLY_WITH(SPLIT_MEMORY)),
    MEMBER(memory, files, UNSIGNED, ONLY_WITH(SPLIT_MEMORY)),
    MEMBER(memory, shared, UNSIGNED, ONLY_WITH(SPLIT_MEMORY)),
    MEMBER(memory, anonymous, UNSIGNED, ONLY_WITH(SPLIT_MEMORY)),
};

static const struct member module_members[] = {
    MEMBER(module, path, TEXT),
    MEMBER(module, build_id, TEXT),
    MEMBER(module, start, ADDRESS),
    MEMBER(module, end, ADDRESS),
    MEMBER(module, is_unloaded, FLAG),
    MEMBER(module, code_start, ADDRESS, ADDED),
    MEMBER(module, code_end, ADDRESS, ADDED),
    MEMBER(module, code_offset, ADDRESS, ADDED),
};

static const struct member frame_members[] = {
    MEMBER(frame, function, TEXT, OR_NULL),
    MEMBER(frame, symbol, TEXT, OR_NULL, DETAIL),
    MEMBER(frame, file, TEXT, OR_NULL),
    MEMBER(frame, full_path, TEXT, OR_NULL, DETAIL),
    MEMBER(frame, line, SMALL),
    MEMBER(frame, is_inlined, FLAG),
    MEMBER(frame, address, ADDRESS),
    MEMBER(frame, module, INDEX, OF(module), OR_NULL),
    MEMBER(frame, offset, ADDRESS),
};

static const struct member stack_members[] = {
    MEMBER(stack, id, SMALL),
    MEMBER(stack, is_truncated, FLAG),
    MEMBER(stack, is_folded, FLAG, ADDED),
    MEMBER(stack, is_too_deep, FLAG, ADDED),
    MEMBER(stack, is_unsampled, FLAG, ADDED),
    MANY(stack, frames, INDEXES, frame),
    MEMBER(stack, heading, INDEX, OF(frame), OR_NULL),
    MEMBER(stack, origin, INDEX, OF(frame), OR_NULL, ADDED),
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
    MEMBER(part, chunk_size, SIZE, ADDED),
};

static const struct member site_members[] = {
    HEADING(profalloc_site),
    MEMBER(site, program, TEXT, OR_NULL, ADDED),
    MEMBER(site, stack, POINTER, OF(stack)),
    MANY(site, buckets, LIST, bucket, .splits_owner = true),
    MANY(site, parts, LIST, part, .splits_owner = true),
};

static const struct member mapping_site_members[] = {
    HEADING(profalloc_mapping_site),
    MEMBER(mapping_site, mapped, SIZE),
    MEMBER(mapping_site, resident, SIZE),
    MEMBER(mapping_site, count, UNSIGNED),
    MEMBER(mapping_site, resident_change, SIGNED, ADDED),
    MEMBER(mapping_site, stack, POINTER, OF(stack)),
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
    MEMBER(moment, bytes, BYTES),
    MEMBER(moment, site, INDEX, OF(site), OR_NULL),
};

static const struct member peak_members[] = {
    MEMBER(moment, time, TIME),
    MEMBER(moment, bytes, BYTES),
    MEMBER(moment, site, INDEX, OF(site)),
};

static const struct member share_members[] = {
    FIELD(holder_share, site, INDEX, OF(site)),
    FIELD(holder_share, amount, INSIDE, OF(amount)),
};

static const struct member step_members[] = {
    FIELD(chain_step, offset, UNSIGNED),
    FIELD(chain_step, address, ADDRESS),
    FIELD(chain_step, size, SIZE),
    FIELD(chain_step, name, TEXT, OR_NULL),
    FIELD(chain_step, field, TEXT, OR_NULL, ADDED),
};

static const struct member cycle_members[] = {
    FIELD(leak_cycle, path, TEXT),
    FIELD(leak_cycle, is_guess, BOOL),
    FIELD(leak_cycle, count, UNSIGNED),
    FIELD(leak_cycle, leaked, INSIDE, OF(chunk_count)),
    FIELD(leak_cycle, chain, LIST, OF(step), COUNTED_BY(leak_cycle, step_count)),
};

/* The reader's first pass has refused holders that lie deeper than DEEPEST_NESTING allows. */
static const struct member holder_members[] = {
    FIELD(holder, name, TEXT),
    FIELD(holder, kind, TEXT),
    FIELD(holder, type, TEXT, OR_NULL, ADDED),
    FIELD(holder, is_guess, BOOL, ADDED),
    FIELD(holder, path, TEXT, OR_NULL, ADDED),
    FIELD(holder, retained, SIZE),
    FIELD(holder, chunks, UNSIGNED),
    FIELD(holder, shares, LIST, OF(share), COUNTED_BY(holder, share_count)),
    FIELD(holder, chain, LIST, OF(step), COUNTED_BY(holder, step_count)),
    FIELD(holder, holders, LIST, OF(holder), COUNTED_BY(holder, holder_count)),
};

static const struct member chunk_count_members[] = {
    FIELD(chunk_count, bytes, SIZE),
    FIELD(chunk_count, chunks, UNSIGNED),
};

static const struct member scan_members[] = {
    MEMBER(scan, stopped_seconds, TIME),
    MEMBER(scan, live, INSIDE, OF(chunk_count)),
    MEMBER(scan, unreachable, INSIDE, OF(chunk_count)),
    MEMBER(scan, directly_unreachable, INSIDE, OF(chunk_count)),
    MEMBER(scan, ignored, INSIDE, OF(chunk_count), ADDED),
    MEMBER(scan, perhaps_ignored_bytes, SIZE, ADDED),
    MEMBER(scan, perhaps_not_ignored_bytes, SIZE, ADDED),
    MEMBER(scan, has_cleared_chunks, BOOL, ADDED),
    MEMBER(scan, unseen, TEXT, OR_NULL, ADDED),
    MANY(scan, cycles, LIST, cycle, ADDED),
    MEMBER(scan, field_advice, TEXT, OR_NULL, ADDED),
};

static const struct member process_members[] = {
    MEMBER(process, process_id, ID),         MEMBER(process, program, TEXT),
    MEMBER(process, resident, BYTES),        MEMBER(process, live, BYTES),
    MEMBER(process, resident_change, BYTES), MEMBER(process, live_change, BYTES),
    MEMBER(process, has_ended, FLAG),        MEMBER(process, was_killed, FLAG),
};

static const struct member host_members[] = {
    MEMBER(host, cgroup_limit, UNSIGNED), MEMBER(host, cgroup_used, UNSIGNED),
    MEMBER(host, has_ended, FLAG),        MEMBER(host, was_killed, FLAG),
    MEMBER(host, are_descendants, FLAG),  MANY(host, processes, LIST, process),
};

static const struct member event_members[] = {
    HEADING(block_event),
    FIELD(block_event, time, TIME),
    FIELD(block_event, thread_number, PARENT),
    FIELD(block_event, thread_name, TEXT),
    FIELD(block_event, parent_number, PARENT),
    FIELD(block_event, stack, POINTER, OF(stack)),
    FIELD(block_event, thread_created_at, POINTER, OF(stack), OR_NULL),
};

static const struct member pointer_members[] = {
    FIELD(dangling_pointer, kind, TEXT),          FIELD(dangling_pointer, name, TEXT, OR_NULL),
    FIELD(dangling_pointer, offset, UNSIGNED),    FIELD(dangling_pointer, address, ADDRESS),
    FIELD(dangling_pointer, size, SIZE),          FIELD(dangling_pointer, field, TEXT, OR_NULL),
    FIELD(dangling_pointer, root, TEXT, OR_NULL),
};

#define EVENT(its_name, place)                                                                     \
    {                                                                                              \
        .name = (its_name), .kind = KIND_POINTER, .offset = offsetof(struct fault, events[place]), \
        OF(event), OR_NULL                                                                         \
    }

static const struct member fault_members[] = {
    FIELD(fault, kind, TEXT),
    FIELD(fault, access, TEXT),
    FIELD(fault, process_id, ID),
    FIELD(fault, count, UNSIGNED),
    FIELD(fault, address, ADDRESS),
    FIELD(fault, block, ADDRESS),
    FIELD(fault, block_size, SIZE),
    EVENT("accessed", ACCESSED),
    EVENT("freed", FREED),
    EVENT("allocated", ALLOCATED),
    FIELD(fault, was_scanned, BOOL),
    FIELD(fault, pointers_found, UNSIGNED),
    FIELD(fault, pointers, LIST, OF(pointer), COUNTED_BY(fault, pointer_count)),
};

static const struct member guards_members[] = {
    MEMBER(guards, mode, TEXT),           MEMBER(guards, limit, UNSIGNED),
    MEMBER(guards, guarded, UNSIGNED),    MEMBER(guards, unguarded, UNSIGNED),
    MEMBER(guards, unrecorded, UNSIGNED), MANY(guards, faults, LIST, fault),
};

static const struct member snapshot_members[] = {
    MEMBER(snapshot, process_id, ID),
    MEMBER(snapshot, command, TEXT),
    MEMBER(snapshot, start_time, DATE),
    MEMBER(snapshot, time, TIME),
    MEMBER(snapshot, mark_time, TIME),
    MEMBER(snapshot, sample_rate, UNSIGNED),
    MEMBER(snapshot, is_exact, FLAG),
    MEMBER(snapshot, is_counted, FLAG, ADDED),
    MEMBER(snapshot, other_malloc, TEXT, OR_NULL, ADDED),
    MEMBER(snapshot, has_gaps, FLAG),
    MEMBER(snapshot, is_from_core, FLAG, ADDED),
    MEMBER(snapshot, lost_samples, UNSIGNED),
    MEMBER(snapshot, lost_stacks, UNSIGNED),
    MEMBER(snapshot, folded_samples, UNSIGNED, ADDED),
    MEMBER(snapshot, peak_process_id, ID),
    MEMBER(snapshot, guards, POINTER, OF(guards), OR_NULL, ADDED),
    MEMBER(snapshot, total, POINTER, OF(pfa_usage)),
    MEMBER(snapshot, host, POINTER, OF(host), OR_NULL, ADDED),
    MEMBER(snapshot, memory_at_mark, POINTER, OF(memory), OR_NULL, ADDED),
    MEMBER(snapshot, memory, POINTER, OF(memory)),
    MEMBER(snapshot, scan, POINTER, OF(scan), OR_NULL, ADDED),
    FIELD(saved_profile, holders, LIST, OF(holder), COUNTED_BY(saved_profile, holder_count), ADDED),
    MANY(snapshot, sites, TABLE, site),
    MANY(snapshot, mapping_sites, TABLE, mapping_site, ADDED),
    MANY(snapshot, types, TABLE, type),
    MANY(snapshot, threads, TABLE, thread),
    MANY(snapshot, buckets, LIST, bucket),
    MANY(snapshot, peaks, LIST, peak),
    MEMBER(snapshot, timeline, LIST, OF(moment), COUNTED_BY(profalloc_snapshot, timeline_count)),
    MANY(snapshot, frames, TABLE, frame),
    MANY(snapshot, modules, TABLE, module),
};

const struct record pfa_snapshot_record = STRUCT(saved_profile, "snapshot", snapshot_members);
const struct record pfa_usage_record = RECORD(usage, usage_members);
static const struct record amount_record = RECORD(amount, amount_members);
static const struct record memory_record = RECORD(memory, memory_members);
static const struct record stack_record = RECORD(stack, stack_members);
static const struct record bucket_record = RECORD(bucket, bucket_members);
static const struct record moment_record = RECORD(moment, moment_members);
static const struct record peak_record = RECORD(moment, peak_members);
static const struct record scan_record = RECORD(scan, scan_members);
static const struct record host_record = RECORD(host, host_members);
static const struct record guards_record = RECORD(guards, guards_members);
static const struct record fault_record = STRUCT(fault, "fault", fault_members);
static const struct record event_record = STRUCT(block_event, "event", event_members);
static const struct record pointer_record = STRUCT(dangling_pointer, "pointer", pointer_members);
static const struct record process_record = RECORD(process, process_members);
static const struct record chunk_count_record = STRUCT(chunk_count, "total", chunk_count_members);
static const struct record holder_record = STRUCT(holder, "holder", holder_members);
static const struct record share_record = STRUCT(holder_share, "share", share_members);
static const struct record step_record = STRUCT(chain_step, "step", step_members);
static const struct record cycle_record = STRUCT(leak_cycle, "cycle", cycle_members);
static const struct record mapping_site_record =
    STRUCT(profalloc_mapping_site, "mapping site", mapping_site_members, .table = MAPPING_SITES);
static const struct record part_record = RECORD(part, part_members, WITH_USAGE(part));
static const struct record module_record = RECORD(module, module_members, .table = MODULES);
static const struct record frame_record = RECORD(frame, frame_members, .table = FRAMES);
static const struct record site_record =
    RECORD(site, site_members, WITH_USAGE(site), .table = SITES);
static const struct record type_record =
    RECORD(type, type_members, WITH_USAGE(type), .table = TYPES);
static const struct record thread_record =
    RECORD(thread, thread_members, WITH_USAGE(thread), .table = THREADS);
