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
#define OF(name) .record = RECORD_##name
#define OR_NULL .may_be_null = true
#define DETAIL .is_detail = true
#define ADDED .is_optional = true
#define OR_ELSE(owner, field) \
    .has_stand_in = true, .stand_in_offset = offsetof(struct profalloc_##owner, field)
#define ONLY_WITH(what) .need = NEEDS_##what, OR_NULL, ADDED
#define HEADING(owner)                                                                             \
    {                                                                                              \
        .name = "function", .kind = KIND_HEADING, DETAIL, .offset = offsetof(struct owner, stack), \
        ADDED                                                                                      \
    }
#define MANY(owner, field, kind, item, count, ...) \
    MEMBER(owner, field, kind, OF(item), COUNTED_BY(profalloc_##owner, count), __VA_ARGS__)

#define STRUCT(type, its_name, list, ...)                                     \
    {                                                                         \
        .name = { its_name }, .size = sizeof(struct type), .members = (list), \
        .member_count = COUNT_OF(list), __VA_ARGS__                           \
    }
#define RECORD(type, ...) STRUCT(profalloc_##type, #type, __VA_ARGS__)
#define WITH_USAGE(type) .usage_offset = offsetof(struct profalloc_##type, usage)

static const struct member amount_members[] = {
    MEMBER(amount, bytes, BYTES),        MEMBER(amount, count, COUNT),
    MEMBER(amount, bytes_margin, BYTES), MEMBER(amount, count_margin, COUNT),
    MEMBER(amount, samples, UNSIGNED),
};

static const struct member usage_members[] = {
    MEMBER(usage, live, INSIDE, OF(AMOUNT)),
    MEMBER(usage, allocated, INSIDE, OF(AMOUNT)),
    MEMBER(usage, live_since_mark, INSIDE, OF(AMOUNT)),
    MEMBER(usage, allocated_since_mark, INSIDE, OF(AMOUNT)),
    MEMBER(usage, change, INSIDE, OF(AMOUNT)),
    MEMBER(usage, at_peak, INSIDE, OF(AMOUNT)),
    MEMBER(usage, pinned, INSIDE, OF(AMOUNT)),
    MEMBER(usage, unreachable, INSIDE, OF(AMOUNT), ONLY_WITH(SCAN)),
    MEMBER(usage, directly_unreachable, INSIDE, OF(AMOUNT), ONLY_WITH(SCAN)),
    MEMBER(usage, unscaled_live, INSIDE, OF(AMOUNT), ADDED, DETAIL, OR_ELSE(usage, live)),
    MEMBER(usage, unscaled_allocated, INSIDE, OF(AMOUNT), ADDED, DETAIL, OR_ELSE(usage, allocated)),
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
    MEMBER(frame, module, INDEX, OF(MODULE), OR_NULL),
    MEMBER(frame, offset, ADDRESS),
};

static const struct member stack_members[] = {
    MEMBER(stack, id, SMALL),
    MEMBER(stack, is_truncated, FLAG),
    MEMBER(stack, is_folded, FLAG, ADDED),
    MEMBER(stack, is_too_deep, FLAG, ADDED),
    MEMBER(stack, is_unsampled, FLAG, ADDED),
    MANY(stack, frames, INDEXES, FRAME, frame_count),
    MEMBER(stack, heading, INDEX, OF(FRAME), OR_NULL),
    MEMBER(stack, origin, INDEX, OF(FRAME), OR_NULL, ADDED),
};

static const struct member bucket_members[] = {
    MEMBER(bucket, from_size, SIZE),
    MEMBER(bucket, to_size, SIZE),
    MEMBER(bucket, live, INSIDE, OF(AMOUNT)),
    MEMBER(bucket, allocated, INSIDE, OF(AMOUNT)),
};

static const struct member part_members[] = {
    MEMBER(part, thread, INDEX, OF(THREAD)),
    MEMBER(part, type, INDEX, OF(TYPE)),
    MEMBER(part, chunk_size, SIZE, ADDED),
};

static const struct member site_members[] = {
    HEADING(profalloc_site),
    MEMBER(site, program, TEXT, OR_NULL, ADDED),
    MEMBER(site, stack, POINTER, OF(STACK)),
    MANY(site, buckets, LIST, BUCKET, bucket_count, .splits_owner = true),
    MANY(site, parts, LIST, PART, part_count, .splits_owner = true),
};

static const struct member mapping_site_members[] = {
    HEADING(profalloc_mapping_site),
    MEMBER(mapping_site, mapped, SIZE),
    MEMBER(mapping_site, resident, SIZE),
    MEMBER(mapping_site, count, UNSIGNED),
    MEMBER(mapping_site, resident_change, SIGNED, ADDED),
    MEMBER(mapping_site, stack, POINTER, OF(STACK)),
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
    MEMBER(thread, parent, INDEX, OF(THREAD), OR_NULL),
    MEMBER(thread, created_at, POINTER, OF(STACK), OR_NULL),
};

static const struct member moment_members[] = {
    MEMBER(moment, time, TIME),
    MEMBER(moment, bytes, BYTES),
    MEMBER(moment, site, INDEX, OF(SITE), OR_NULL),
};

static const struct member peak_members[] = {
    MEMBER(moment, time, TIME),
    MEMBER(moment, bytes, BYTES),
    MEMBER(moment, site, INDEX, OF(SITE)),
};

static const struct member share_members[] = {
    FIELD(holder_share, site, INDEX, OF(SITE)),
    FIELD(holder_share, amount, INSIDE, OF(AMOUNT)),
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
    FIELD(leak_cycle, leaked, INSIDE, OF(CHUNK_COUNT)),
    FIELD(leak_cycle, chain, LIST, OF(STEP), COUNTED_BY(leak_cycle, step_count)),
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
    FIELD(holder, shares, LIST, OF(SHARE), COUNTED_BY(holder, share_count)),
    FIELD(holder, chain, LIST, OF(STEP), COUNTED_BY(holder, step_count)),
    FIELD(holder, holders, LIST, OF(HOLDER), COUNTED_BY(holder, holder_count)),
};

static const struct member chunk_count_members[] = {
    FIELD(chunk_count, bytes, SIZE),
    FIELD(chunk_count, chunks, UNSIGNED),
};

static const struct member scan_members[] = {
    MEMBER(scan, stopped_seconds, TIME),
    MEMBER(scan, live, INSIDE, OF(CHUNK_COUNT)),
    MEMBER(scan, unreachable, INSIDE, OF(CHUNK_COUNT)),
    MEMBER(scan, directly_unreachable, INSIDE, OF(CHUNK_COUNT)),
    MEMBER(scan, ignored, INSIDE, OF(CHUNK_COUNT), ADDED),
    MEMBER(scan, perhaps_ignored_bytes, SIZE, ADDED),
    MEMBER(scan, perhaps_not_ignored_bytes, SIZE, ADDED),
    MEMBER(scan, has_cleared_chunks, BOOL, ADDED),
    MEMBER(scan, unseen, TEXT, OR_NULL, ADDED),
    MANY(scan, cycles, LIST, CYCLE, cycle_count, ADDED),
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
    MEMBER(host, are_descendants, FLAG),  MANY(host, processes, LIST, PROCESS, process_count),
};

static const struct member event_members[] = {
    HEADING(block_event),
    FIELD(block_event, time, TIME),
    FIELD(block_event, thread_number, PARENT),
    FIELD(block_event, thread_name, TEXT),
    FIELD(block_event, parent_number, PARENT),
    FIELD(block_event, stack, POINTER, OF(STACK)),
    FIELD(block_event, thread_created_at, POINTER, OF(STACK), OR_NULL),
};

static const struct member pointer_members[] = {
    FIELD(dangling_pointer, kind, TEXT),          FIELD(dangling_pointer, name, TEXT, OR_NULL),
    FIELD(dangling_pointer, offset, UNSIGNED),    FIELD(dangling_pointer, address, ADDRESS),
    FIELD(dangling_pointer, size, SIZE),          FIELD(dangling_pointer, field, TEXT, OR_NULL),
    FIELD(dangling_pointer, root, TEXT, OR_NULL),
};

#define EVENT(its_name, place)                                              \
    {                                                                       \
        .name = { its_name }, .kind = KIND_POINTER,                         \
        .offset = offsetof(struct fault, events[place]), OF(EVENT), OR_NULL \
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
    FIELD(fault, pointers, LIST, OF(POINTER), COUNTED_BY(fault, pointer_count)),
};

static const struct member guards_members[] = {
    MEMBER(guards, mode, TEXT),           MEMBER(guards, limit, UNSIGNED),
    MEMBER(guards, guarded, UNSIGNED),    MEMBER(guards, unguarded, UNSIGNED),
    MEMBER(guards, unrecorded, UNSIGNED), MANY(guards, faults, LIST, FAULT, fault_count),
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
    MEMBER(snapshot, guards, POINTER, OF(GUARDS), OR_NULL, ADDED),
    MEMBER(snapshot, total, POINTER, OF(USAGE)),
    MEMBER(snapshot, host, POINTER, OF(HOST), OR_NULL, ADDED),
    MEMBER(snapshot, memory_at_mark, POINTER, OF(MEMORY), OR_NULL, ADDED),
    MEMBER(snapshot, memory, POINTER, OF(MEMORY)),
    MEMBER(snapshot, scan, POINTER, OF(SCAN), OR_NULL, ADDED),
    FIELD(saved_profile, holders, LIST, OF(HOLDER), COUNTED_BY(saved_profile, holder_count), ADDED),
    MANY(snapshot, sites, TABLE, SITE, site_count),
    MANY(snapshot, mapping_sites, TABLE, MAPPING_SITE, mapping_site_count, ADDED),
    MANY(snapshot, types, TABLE, TYPE, type_count),
    MANY(snapshot, threads, TABLE, THREAD, thread_count),
    MANY(snapshot, buckets, LIST, BUCKET, bucket_count),
    MANY(snapshot, peaks, LIST, PEAK, peak_count),
    MANY(snapshot, timeline, LIST, MOMENT, timeline_count),
    MANY(snapshot, frames, TABLE, FRAME, frame_count),
    MANY(snapshot, modules, TABLE, MODULE, module_count),
};

const struct record pfa_records[] = {
    [RECORD_SNAPSHOT] = STRUCT(saved_profile, "snapshot", snapshot_members),
    [RECORD_USAGE] = RECORD(usage, usage_members),
    [RECORD_AMOUNT] = RECORD(amount, amount_members),
    [RECORD_MEMORY] = RECORD(memory, memory_members),
    [RECORD_STACK] = RECORD(stack, stack_members),
    [RECORD_BUCKET] = RECORD(bucket, bucket_members),
    [RECORD_MOMENT] = RECORD(moment, moment_members),
    [RECORD_PEAK] = RECORD(moment, peak_members),
    [RECORD_SCAN] = RECORD(scan, scan_members),
    [RECORD_HOST] = RECORD(host, host_members),
    [RECORD_GUARDS] = RECORD(guards, guards_members),
    [RECORD_FAULT] = STRUCT(fault, "fault", fault_members),
    [RECORD_EVENT] = STRUCT(block_event, "event", event_members),
    [RECORD_POINTER] = STRUCT(dangling_pointer, "pointer", pointer_members),
    [RECORD_PROCESS] = RECORD(process, process_members),
    [RECORD_CHUNK_COUNT] = STRUCT(chunk_count, "total", chunk_count_members),
    [RECORD_HOLDER] = STRUCT(holder, "holder", holder_members),
    [RECORD_SHARE] = STRUCT(holder_share, "share", share_members),
    [RECORD_STEP] = STRUCT(chain_step, "step", step_members),
    [RECORD_CYCLE] = STRUCT(leak_cycle, "cycle", cycle_members),
    [RECORD_MAPPING_SITE] = STRUCT(profalloc_mapping_site, "mapping site", mapping_site_members,
                                   .table = MAPPING_SITES),
    [RECORD_PART] = RECORD(part, part_members, WITH_USAGE(part)),
    [RECORD_MODULE] = RECORD(module, module_members, .table = MODULES),
    [RECORD_FRAME] = RECORD(frame, frame_members, .table = FRAMES),
    [RECORD_SITE] = RECORD(site, site_members, WITH_USAGE(site), .table = SITES),
    [RECORD_TYPE] = RECORD(type, type_members, WITH_USAGE(type), .table = TYPES),
    [RECORD_THREAD] = RECORD(thread, thread_members, WITH_USAGE(thread), .table = THREADS),
};
