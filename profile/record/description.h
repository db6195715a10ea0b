/* A process describes the layout of its own records, so that one reader opens the processes and the
 * cores of every release. The description is a list of facts:
 *
 *   RECORD   the size of a struct
 *   FIELD    where one of its members is, and how wide
 *   VALUE    a constant
 *
 * So members may move, widen or join a struct, and constants change, with no change to the reader.
 * But a fact is known by its place in the list. New ones go at the end: an older reader ignores
 * them, and a newer one takes those that an older description lacks for zeros. A member that is
 * itself a struct is copied whole, and must keep its layout. To change what a fact means, raise
 * RECORDS_VERSION. */
#pragma once

#include "alloc/base/base.h"

/* clang-format off */
#define EACH_FACT(RECORD, FIELD, VALUE) \
    RECORD(POOL, pool) FIELD(POOL, RECORD_SIZE, record_size) FIELD(POOL, ALIGNMENT, alignment) \
        FIELD(POOL, ALL, all) \
    RECORD(POOL_PAGE, pool_page) FIELD(POOL_PAGE, NEXT, next) FIELD(POOL_PAGE, CARVED, carved) \
    RECORD(METADATA_BLOCK, metadata_block) FIELD(METADATA_BLOCK, NEXT, next) \
        FIELD(METADATA_BLOCK, SIZE, size) \
    RECORD(SEGMENTS, segments) FIELD(SEGMENTS, ALL, all) \
    RECORD(SEGMENT, segment) FIELD(SEGMENT, NEXT, next) FIELD(SEGMENT, START, start) \
        FIELD(SEGMENT, UNITS, units) \
    RECORD(HEAP, heap) FIELD(HEAP, TLABS, tlabs) FIELD(HEAP, LAST_UPKEEP, last_upkeep) \
    RECORD(TLAB, tlab) FIELD(TLAB, TOP, top) FIELD(TLAB, NEXT, next) FIELD(TLAB, END, end) \
        FIELD(TLAB, CHUNK_SIZE, chunk_size) FIELD(TLAB, SEQUENCE, sequence) \
    RECORD(SLAB, slab) FIELD(SLAB, START, start) FIELD(SLAB, SIZE_CLASS, size_class) \
        FIELD(SLAB, CHUNK_SIZE, chunk_size) FIELD(SLAB, FREE, free) \
        FIELD(SLAB, SAMPLED, sampled) FIELD(SLAB, HEADER_TABLE, header_table) \
        FIELD(SLAB, SEGMENT, segment) FIELD(SLAB, FIRST_BIRTH, grown.first_birth) \
        FIELD(SLAB, MEAN_BIRTH, grown.mean_birth) FIELD(SLAB, GENERATION, generation) \
    RECORD(HEADER_ROW, header_row) FIELD(HEADER_ROW, GROUPS, groups) \
    RECORD(HEADER_GROUP, header_group) FIELD(HEADER_GROUP, HEADERS, headers) \
    RECORD(HEADER, chunk_header) FIELD(HEADER, ACCOUNT, account) \
        FIELD(HEADER, STACK_ID, stack_id) FIELD(HEADER, WEIGHT, weight) \
        FIELD(HEADER, REQUESTED_SIZE, requested_size) FIELD(HEADER, BIRTH, birth) \
    RECORD(ACCOUNT, account) FIELD(ACCOUNT, KEY, key) \
        FIELD(ACCOUNT, THREAD_NUMBER, thread_number) FIELD(ACCOUNT, GENERATION, generation) \
        FIELD(ACCOUNT, ALLOCATED, allocated) FIELD(ACCOUNT, BYTES_VARIANCE, bytes_variance) \
        FIELD(ACCOUNT, COUNT_VARIANCE, count_variance) FIELD(ACCOUNT, SMALLEST, smallest) \
        FIELD(ACCOUNT, LARGEST, largest) FIELD(ACCOUNT, REACHED_PEAK, reached_peak) \
        FIELD(ACCOUNT, REACHED_AT, reached_at) FIELD(ACCOUNT, OWN_FREES, own_frees) \
        FIELD(ACCOUNT, OWN_AT_PEAK, own_at_peak) FIELD(ACCOUNT, OTHER_FREES, other_frees) \
        FIELD(ACCOUNT, OTHER_FREES_AT_PEAK, other_frees_at_peak) \
        FIELD(ACCOUNT, BASELINE, baseline) \
    RECORD(BASELINE, baseline) FIELD(BASELINE, ALLOCATED, allocated) FIELD(BASELINE, LIVE, live) \
    RECORD(THREAD, thread_record) FIELD(THREAD, NUMBER, ledger.number) FIELD(THREAD, NAME, name) \
        FIELD(THREAD, PARENT_NAME, parent_name) FIELD(THREAD, PARENT_NUMBER, parent_number) \
        FIELD(THREAD, CREATION_STACK_ID, creation_stack_id) FIELD(THREAD, SYSTEM_ID, system_id) \
        FIELD(THREAD, STATE, state) FIELD(THREAD, HANDLE, handle) \
    RECORD(THREAD_START, thread_start) FIELD(THREAD_START, ARGUMENT, argument) \
    RECORD(STACK, stack_record) FIELD(STACK, ID, id) FIELD(STACK, DEPTH, depth) \
        FIELD(STACK, IS_TRUNCATED, is_truncated) FIELD(STACK, IS_FOLDED, is_folded) \
        FIELD(STACK, IS_TOO_DEEP, is_too_deep) FIELD(STACK, BLOCKS, blocks) \
    RECORD(FRAME_BLOCK, frame_block) FIELD(FRAME_BLOCK, NEXT, next) \
        FIELD(FRAME_BLOCK, FRAMES, frames) \
    RECORD(MARK, mark) FIELD(MARK, SEQUENCE, sequence) FIELD(MARK, TIME, time) \
    RECORD(TIMELINE, timeline) FIELD(TIMELINE, SPACING, spacing) FIELD(TIMELINE, COUNT, count) \
        FIELD(TIMELINE, BYTES, bytes) \
    RECORD(SAMPLING, sampling_history) FIELD(SAMPLING, HAS_ESTIMATES, has_estimates) \
        FIELD(SAMPLING, HAS_GAPS, has_gaps) FIELD(SAMPLING, LOST_SAMPLES, lost_samples) \
        FIELD(SAMPLING, LOST_STACKS, lost_stacks) \
    RECORD(RATE, sampling_rate) FIELD(RATE, FIXED, fixed) FIELD(RATE, IS_WIDENING, is_widening) \
        FIELD(RATE, EARLY_SAMPLES, early_samples) FIELD(RATE, EARLY_BYTES, early_bytes) \
    RECORD(PEAK, peak_record) FIELD(PEAK, HIGHEST, highest) FIELD(PEAK, TIPPED, tipped) \
        FIELD(PEAK, TIME, time) FIELD(PEAK, PHASE, phase) FIELD(PEAK, SHARD_USERS, shard_users) \
        FIELD(PEAK, INHERITED, inherited) FIELD(PEAK, INHERITED_FROM, inherited_from) \
        FIELD(PEAK, PROCESS_ID, process_id) FIELD(PEAK, CLAIMED, claimed) \
        FIELD(PEAK, COUNTED, counted) FIELD(PEAK, SHARDS, shards) \
    RECORD(MODULE_TABLE, module_table) FIELD(MODULE_TABLE, PAGES, by_id.pages) \
        FIELD(MODULE_TABLE, WRAPPERS, wrappers) \
    RECORD(MODULE, module_record) FIELD(MODULE, ID, module.id) \
        FIELD(MODULE, FIRST_ID, module.first_id) FIELD(MODULE, LATEST_ID, module.latest_id) \
        FIELD(MODULE, START, module.start) FIELD(MODULE, END, module.end) \
        FIELD(MODULE, BIAS, module.bias) FIELD(MODULE, CODE_START, module.code_start) \
        FIELD(MODULE, CODE_END, module.code_end) FIELD(MODULE, CODE_OFFSET, module.code_offset) \
        FIELD(MODULE, PATH, module.path) FIELD(MODULE, RELATIVE_NAME, module.relative_name) \
        FIELD(MODULE, RECORDED_AT, module.recorded_at) \
        FIELD(MODULE, IS_MAIN_PROGRAM, module.is_main_program) \
        FIELD(MODULE, BUILD_ID_SIZE, module.build_id_size) \
        FIELD(MODULE, BUILD_ID, module.build_id) FIELD(MODULE, IS_PLUGIN, is_plugin) \
        FIELD(MODULE, LANDMARK_COUNT, landmark_count) FIELD(MODULE, LANDMARKS, landmarks) \
        FIELD(MODULE, LANDMARK_WORDS, landmark_words) \
    RECORD(MAPPING, mapping_record) FIELD(MAPPING, GENERATION, generation) \
        FIELD(MAPPING, STACK_ID, stack_id) FIELD(MAPPING, START, start) FIELD(MAPPING, END, end) \
    VALUE(BYTES_OF_POOL_PAGE, POOL_PAGE_SIZE) \
    VALUE(BYTES_BEFORE_RECORDS, offset_of_record(&(struct pool){ 0 }, 0)) \
    VALUE(BYTES_OF_UNIT, UNIT_SIZE) \
    VALUE(BYTES_BEFORE_LARGE_CHUNK, LARGE_LEAD) \
    VALUE(BYTES_OF_SEGMENT_HEADER, segment_header(0)) \
    VALUE(BYTES_PER_UNIT, segment_header_per_unit()) \
    VALUE(BYTES_PER_64_UNITS, segment_header_per_word()) \
    VALUE(BYTES_BEFORE_TAG_NAME, offsetof(struct tag, name)) \
    VALUE(BYTES_OF_OWN_TABLE, 0) \
    VALUE(SMALL_CLASSES, SMALL_CLASSES) \
    VALUE(DEEPEST_STACK, LARGEST_STACK_DEPTH) \
    RECORD(GUARDS, guard_status) FIELD(GUARDS, MODE, mode) FIELD(GUARDS, POOL_START, pool_start) \
        FIELD(GUARDS, POOL_SIZE, pool_size) FIELD(GUARDS, LIMIT, limit) \
        FIELD(GUARDS, GUARDED, guarded) FIELD(GUARDS, UNGUARDED, unguarded) \
    RECORD(FAULT_TABLE, fault_table) FIELD(FAULT_TABLE, RECORDS, records) \
        FIELD(FAULT_TABLE, COUNT, count) FIELD(FAULT_TABLE, UNRECORDED, unrecorded) \
    RECORD(FAULT, fault_record) FIELD(FAULT, KIND, kind) FIELD(FAULT, ACCESS, access) \
        FIELD(FAULT, ADDRESS, address) FIELD(FAULT, BLOCK, block) \
        FIELD(FAULT, BLOCK_SIZE, block_size) FIELD(FAULT, ACCESSED, accessed) \
        FIELD(FAULT, FREED, freed) FIELD(FAULT, ALLOCATED, allocated) FIELD(FAULT, COUNT, count)

#define FACT_NAME(name, unused) FACT_##name,
#define FIELD_NAME(record, name, unused) FACT_##record##_##name,
enum fact_name { EACH_FACT(FACT_NAME, FIELD_NAME, FACT_NAME) FACT_COUNT };
/* clang-format on */

/* No description lacks these. */
enum { FIRST_FACT_COUNT = FACT_DEEPEST_STACK + 1 };

struct fact {
    uint32_t offset; /* of a field */
    uint32_t size;   /* of a record or a field; or the number */
};

/* A class of large chunks has only the first. */
struct described_class {
    uint32_t chunk_size;
    uint16_t capacity, units; /* of a slab */
};

enum {
    MOST_DESCRIBED_CLASSES = 128,
    /* A reader has room for slabs of this many chunks. */
    MOST_DESCRIBED_CHUNKS = 4096,
};

struct description {
    uint32_t fact_count, class_count;
    struct described_class classes[MOST_DESCRIBED_CLASSES]; /* by rising size */
    struct fact facts[FACT_COUNT];
};

/* This build's. */
void pfa_describe(struct description *description);

/* Where this build has a field, and the record that it is in. The size is 0 for other facts. */
struct own_field {
    uint16_t record, offset, size;
};

extern INTERNAL const struct own_field pfa_own_fields[FACT_COUNT];
