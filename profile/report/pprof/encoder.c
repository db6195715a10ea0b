/* pprof's profile.proto. A location or function is written when first used, and the strings last:
 * the format lets fields come in any order. */
#include "profile/report/pprof/encoder.h"

#include "profile/inspect/symbols/origin.h"
#include "profile/report/pprof/wire.h"
#include "profile/report/stack_formats.h"
#include "profile/support/collections.h"

/* The field numbers of each message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING_TABLE = 6,
    PROFILE_DROP_FRAMES = 7,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STR, LABEL_NUM, LABEL_NUM_UNIT };
enum {
    MAPPING_ID = 1,
    MAPPING_MEMORY_START,
    MAPPING_MEMORY_LIMIT,
    MAPPING_FILE_OFFSET,
    MAPPING_FILENAME,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILENAMES,
    MAPPING_HAS_LINE_NUMBERS,
    MAPPING_HAS_INLINE_FRAMES,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION_ID = 1, LINE_LINE };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILENAME };

/* Alloy tells locations apart by their addresses alone, so the frames for missing ones get these.
 */
enum { TRUNCATED_ADDRESS = 1, FOLDED_ADDRESS, LOST_ADDRESS };

/* As pprof assumes on every machine. */
enum { PPROF_PAGE_SIZE = 4096 };

/* What the frames show of one module. */
struct module_use {
    uint64_t lowest_address; /* 0 if it has no frame */
    bool is_named_later;     /* by the reader */
};

static const struct value_type {
    const char *type, *unit;
} sample_types[PPROF_VALUE_COUNT] = {
    [PPROF_ALLOC_OBJECTS] = { "alloc_objects", "count" },
    [PPROF_ALLOC_SPACE] = { "alloc_space", "bytes" },
    [PPROF_INUSE_OBJECTS] = { "inuse_objects", "count" },
    [PPROF_INUSE_SPACE] = { "inuse_space", "bytes" },
    [PPROF_PEAK_SPACE] = { "peak_space", "bytes" },
};

struct pprof {
    struct arena *arena;
    struct writer *out;
    struct text_set strings, functions;
    /* By the index of the innermost frame; 0 until written. */
    uint64_t *location_ids, location_count;
    uint64_t missing_location_ids[LOST_ADDRESS + 1];
    struct module_use *modules;
    enum pprof_value default_value;
    size_t value_count;
    double carries[PPROF_VALUE_COUNT];
    /* One for each kind of thing that can be under way at once. */
    struct message profile, record, detail, function, stack;
};

static uint64_t string_index(struct pprof *encoder, const char *text)
{
    const struct text_entry *entry =
        text ? pfa_text_set_add(encoder->arena, &encoder->strings, text, strlen(text)) : NULL;
    return entry ? entry->index : 0;
}

static void add_string(struct pprof *encoder, struct message *message, unsigned field,
                       const char *text)
{
    pfa_message_number(message, field, string_index(encoder, text));
}

static void emit(struct pprof *encoder, unsigned field, struct message *content)
{
    pfa_message_move_into(&encoder->profile, field, content);
    pfa_message_move_out(encoder->out, &encoder->profile);
}

static void write_value_type(struct pprof *encoder, unsigned field, struct value_type type)
{
    add_string(encoder, &encoder->record, VALUE_TYPE_TYPE, type.type);
    add_string(encoder, &encoder->record, VALUE_TYPE_UNIT, type.unit);
    emit(encoder, field, &encoder->record);
}

/* A reader looks up the addresses of a mapping that claims no names, in whatever is at its path by
 * then. Only a build id and a known segment make that safe. A few hidden functions of libc are not
 * worth it. */
static void survey_modules(struct pprof *encoder, const struct profalloc_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->frame_count; i++) {
        const struct profalloc_frame *frame = snapshot->frames[i];
        if (!frame->module)
            continue;
        struct module_use *use = &encoder->modules[frame->module->index];
        if (use->lowest_address == 0 || frame->address < use->lowest_address)
            use->lowest_address = frame->address;
        use->is_named_later |= !frame->function && !frame->file && *frame->module->build_id &&
                               frame->module->code_end != 0 &&
                               !pfa_is_standard_module(frame->module->path);
    }
}

/* `go tool pprof` needs the very start of the executable segment, not that of its page. The guess
 * for an unknown one is that code lies as far into the file as into the module, as GNU ld has it.
 */
static void write_mapping(struct pprof *encoder, const struct profalloc_module *module)
{
    const struct module_use *use = &encoder->modules[module->index];
    uint64_t start = module->code_start, end = module->code_end, offset = module->code_offset;
    if (end == 0) {
        start = GREATER(align_down(use->lowest_address, PPROF_PAGE_SIZE), module->start);
        end = module->end;
        offset = start - module->start;
    }
    struct message *mapping = &encoder->record;
    pfa_message_number(mapping, MAPPING_ID, module->index + 1);
    pfa_message_number(mapping, MAPPING_MEMORY_START, start);
    pfa_message_number(mapping, MAPPING_MEMORY_LIMIT, end);
    pfa_message_number(mapping, MAPPING_FILE_OFFSET, offset);
    add_string(encoder, mapping, MAPPING_FILENAME, module->path);
    add_string(encoder, mapping, MAPPING_BUILD_ID, module->build_id);
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
        pfa_message_number(mapping, field, !use->is_named_later);
    emit(encoder, PROFILE_MAPPING, mapping);
}

static uint64_t function_id(struct pprof *encoder, const struct profalloc_frame *frame)
{
    struct frame_name room;
    const uint64_t strings[] = {
        string_index(encoder, frame_name(frame, &room)),
        string_index(encoder, frame->symbol),
        string_index(encoder, frame->full_path),
    };
    size_t count_before = encoder->functions.entries.count;
    const struct text_entry *entry = pfa_text_set_add(encoder->arena, &encoder->functions,
                                                      (const char *)strings, sizeof strings);
    if (!entry)
        return 0;
    if (entry->index == count_before) {
        pfa_message_number(&encoder->function, FUNCTION_ID, entry->index + 1);
        for (unsigned i = 0; i < COUNT_OF(strings); i++)
            pfa_message_number(&encoder->function, FUNCTION_NAME + i, strings[i]);
        emit(encoder, PROFILE_FUNCTION, &encoder->function);
    }
    return entry->index + 1;
}

/* A location is one address: a frame, after those that were inlined into it. */
static uint64_t write_location(struct pprof *encoder, const struct profalloc_frame *const *frames,
                               size_t count)
{
    struct message *location = &encoder->record;
    pfa_message_number(location, LOCATION_ID, ++encoder->location_count);
    if (frames[0]->module)
        pfa_message_number(location, LOCATION_MAPPING_ID, frames[0]->module->index + 1);
    pfa_message_number(location, LOCATION_ADDRESS, frames[0]->address);
    bool is_left_to_reader = count == 1 && !frames[0]->function && frames[0]->module &&
                             encoder->modules[frames[0]->module->index].is_named_later;
    for (size_t i = 0; i < count && !is_left_to_reader; i++) {
        pfa_message_number(&encoder->detail, LINE_FUNCTION_ID, function_id(encoder, frames[i]));
        pfa_message_number(&encoder->detail, LINE_LINE, frames[i]->line);
        pfa_message_move_into(location, LOCATION_LINE, &encoder->detail);
    }
    emit(encoder, PROFILE_LOCATION, location);
    return encoder->location_count;
}

/* Leaves the stack's location ids in encoder->stack. */
static void encode_stack(struct pprof *encoder, const struct profalloc_stack *stack)
{
    for (size_t first = 0, last; first < stack->frame_count; first = last + 1) {
        for (last = first; stack->frames[last]->is_inlined && last + 1 < stack->frame_count;)
            last++;
        uint64_t *id = &encoder->location_ids[stack->frames[first]->index];
        if (*id == 0)
            *id = write_location(encoder, &stack->frames[first], last + 1 - first);
        pfa_message_varint(&encoder->stack, *id);
    }
    const struct profalloc_frame *missing = &(struct profalloc_frame){
        .function = missing_frames_name(stack),
        .address = stack->is_folded          ? FOLDED_ADDRESS
                   : stack->frame_count != 0 ? TRUNCATED_ADDRESS
                                             : LOST_ADDRESS,
    };
    if (missing->function) {
        uint64_t *id = &encoder->missing_location_ids[missing->address];
        if (*id == 0)
            *id = write_location(encoder, &missing, 1);
        pfa_message_varint(&encoder->stack, *id);
    }
}

static void add_text_label(struct pprof *encoder, const char *key, const char *text)
{
    if (!text || !*text)
        return;
    add_string(encoder, &encoder->detail, LABEL_KEY, key);
    add_string(encoder, &encoder->detail, LABEL_STR, text);
    pfa_message_move_into(&encoder->record, SAMPLE_LABEL, &encoder->detail);
}

/* As in Go's heap profiles, it is the mean size of the sample's allocations. */
static void add_size_label(struct pprof *encoder, double mean)
{
    add_string(encoder, &encoder->detail, LABEL_KEY, "bytes");
    pfa_message_number(&encoder->detail, LABEL_NUM, round_with_carry(mean, &(double){ 0 }));
    add_string(encoder, &encoder->detail, LABEL_NUM_UNIT, "bytes");
    pfa_message_move_into(&encoder->record, SAMPLE_LABEL, &encoder->detail);
}

void pfa_pprof_add_sample(struct pprof *encoder, const struct profalloc_stack *stack,
                          const double *values, const struct pprof_labels *labels)
{
    encode_stack(encoder, stack);
    pfa_message_move_into(&encoder->record, SAMPLE_LOCATION_ID, &encoder->stack);
    for (size_t i = 0; i < encoder->value_count; i++)
        pfa_message_varint(&encoder->detail,
                           values[i] < 0 ? -round_with_carry(-values[i], &(double){ 0 })
                                         : round_with_carry(values[i], &encoder->carries[i]));
    pfa_message_move_into(&encoder->record, SAMPLE_VALUE, &encoder->detail);
    if (labels) {
        add_text_label(encoder, "thread", labels->thread);
        add_text_label(encoder, "type", labels->type);
        add_text_label(encoder, "program", labels->program);
        if (labels->mean_size > 0)
            add_size_label(encoder, labels->mean_size);
    }
    emit(encoder, PROFILE_SAMPLE, &encoder->record);
}

static void write_comments(struct pprof *encoder, const struct profalloc_snapshot *snapshot)
{
    const char *comments[] = {
        snapshot->command,
        snapshot->is_exact ? "Figures are exact." : "Figures are estimated from samples.",
        snapshot->has_gaps ? "Allocations made while sampling was off are in no figure." : NULL,
        snapshot->lost_samples != 0 ? "Some samples were lost for want of memory." : NULL,
        snapshot->folded_samples != 0 ? "Old history was folded; the totals are whole." : NULL,
    };
    for (size_t i = 0; i < COUNT_OF(comments); i++)
        add_string(encoder, &encoder->profile, PROFILE_COMMENT, comments[i]);
}

static void write_header(struct pprof *encoder, const struct profalloc_snapshot *snapshot)
{
    /* The format demands that the first string be empty. */
    string_index(encoder, "");
    for (size_t i = 0; i < encoder->value_count; i++)
        write_value_type(encoder, PROFILE_SAMPLE_TYPE, sample_types[i]);
    write_value_type(encoder, PROFILE_PERIOD_TYPE, (struct value_type){ "space", "bytes" });
    struct message *profile = &encoder->profile;
    add_string(encoder, profile, PROFILE_DROP_FRAMES, pfa_dropped_frames(snapshot, encoder->arena));
    pfa_message_number(profile, PROFILE_PERIOD, LESSER(snapshot->sample_rate, INT64_MAX));
    double date = snapshot->start_time + snapshot->time;
    pfa_message_number(profile, PROFILE_TIME_NANOS, (uint64_t)(date * NANOSECONDS_PER_SECOND));
    write_comments(encoder, snapshot);
}

struct pprof *pfa_pprof_begin(struct writer *out, const struct profalloc_snapshot *snapshot,
                              struct arena *scratch, size_t value_count)
{
    struct pprof *encoder = ARENA_NEW(scratch, struct pprof, 1);
    if (!encoder)
        return NULL;
    *encoder = (struct pprof){
        .arena = scratch,
        .out = pfa_gzip_begin(out, scratch),
        .location_ids = ARENA_NEW(scratch, uint64_t, snapshot->frame_count),
        .modules = ARENA_NEW(scratch, struct module_use, snapshot->module_count),
        .default_value = PPROF_INUSE_SPACE,
        .value_count = value_count,
    };
    if (!encoder->out || !encoder->location_ids || !encoder->modules)
        return NULL;
    encoder->profile = encoder->record = encoder->detail = encoder->function = encoder->stack =
        (struct message){ .arena = scratch };
    write_header(encoder, snapshot);
    survey_modules(encoder, snapshot);
    for (size_t i = 0; i < snapshot->module_count; i++)
        write_mapping(encoder, snapshot->modules[i]);
    return encoder;
}

void pfa_pprof_set_duration(struct pprof *encoder, double seconds)
{
    pfa_message_number(&encoder->profile, PROFILE_DURATION_NANOS,
                       (uint64_t)(seconds * NANOSECONDS_PER_SECOND));
}

void pfa_pprof_set_default(struct pprof *encoder, enum pprof_value value)
{
    encoder->default_value = value;
}

void pfa_pprof_end(struct pprof *encoder)
{
    add_string(encoder, &encoder->profile, PROFILE_DEFAULT_SAMPLE_TYPE,
               sample_types[encoder->default_value].type);
    for (size_t i = 0; i < encoder->strings.entries.count; i++) {
        const struct text_entry *entry = encoder->strings.entries.items[i];
        pfa_message_text(&encoder->record, entry->text);
        emit(encoder, PROFILE_STRING_TABLE, &encoder->record);
    }
    pfa_gzip_end(encoder->out);
}
