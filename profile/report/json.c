/* Writes the whole snapshot as JSON, by the list of its members. */
#include "profile/report/formats.h"
#include "profile/report/json_members.h"
#include "profile/report/json_writer.h"

#include <string.h>

enum { COUNT_DECIMALS = 3, DATE_DECIMALS = 6, TIME_DECIMALS = 9 };

struct document {
    struct json *json;
    bool has_scan, is_sparse;
    bool is_only_item; /* of a site's parts or buckets, so its figures repeat the site's */
};

static void write_members(const struct document *document, const struct record *record,
                          const char *object);

static void write_object(const struct document *document, const char *key,
                         const struct record *record, const void *object)
{
    if (!object) {
        json_null(document->json, key);
        return;
    }
    pfa_json_open(document->json, key, '{');
    write_members(document, record, object);
    pfa_json_close(document->json, '}');
}

static void write_list(const struct document *document, const struct member *member,
                       const char *object)
{
    const void *const *items = *(const void *const *const *)(object + member->offset);
    size_t count = *(const size_t *)(object + member->count_offset);
    struct document inner = *document;
    inner.is_only_item = member->splits_owner && count == 1;
    pfa_json_open(document->json, member->name, '[');
    for (size_t i = 0; i < count; i++) {
        if (member->kind == KIND_INDEXES)
            pfa_json_unsigned(document->json, NULL, *(const size_t *)items[i]);
        else
            write_object(&inner, NULL, record_of(member), items[i]);
    }
    pfa_json_close(document->json, ']');
}

static void write_whole(const struct document *document, const char *key, uint64_t value)
{
    if (value != 0 || !document->is_sparse)
        pfa_json_unsigned(document->json, key, value);
}

static void write_figure(const struct document *document, const char *key, double value,
                         unsigned decimals)
{
    if (value != 0 || !document->is_sparse)
        pfa_json_number(document->json, key, value, decimals);
}

static void write_flag(const struct document *document, const char *key, bool value)
{
    if (value || !document->is_sparse)
        pfa_json_boolean(document->json, key, value);
}

static void write_heading(const struct document *document, const struct profalloc_stack *stack)
{
    const struct profalloc_frame *heading = stack->heading;
    pfa_json_string(document->json, "function", heading ? heading->function : NULL);
    pfa_json_string(document->json, "file", heading ? heading->file : NULL);
    write_whole(document, "line", heading ? heading->line : 0);
}

static bool is_zeroed(const char *bytes, size_t size)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool is_unknown(const struct document *document, const struct member *member,
                       const void *object)
{
    const struct profalloc_memory *memory = object;
    if (member->need == NEEDS_SPLIT_MEMORY)
        return (memory->stacks | memory->files | memory->shared | memory->anonymous) == 0;
    return member->need == NEEDS_SCAN && !document->has_scan;
}

static void write_member(const struct document *document, const struct member *member,
                         const char *object)
{
    struct json *json = document->json;
    const char *key = member->name;
    const void *field = object + member->offset;
#define FIELD(type) (*(const type *)field)
    switch (member->kind) {
    case KIND_FLAG:
    case KIND_BOOL:
        write_flag(document, key, member->kind == KIND_FLAG ? FIELD(int) : FIELD(bool));
        break;
    case KIND_SMALL:
        write_whole(document, key, FIELD(uint32_t));
        break;
    case KIND_THREAD:
    case KIND_PARENT:
    case KIND_UNSIGNED:
    case KIND_SIZE:
        if ((member->kind == KIND_THREAD || member->kind == KIND_PARENT) &&
            FIELD(uint64_t) >= PROFALLOC_THREAD_OTHERS)
            json_null(json, key);
        else
            write_whole(document, key, FIELD(uint64_t));
        break;
    case KIND_ADDRESS:
        pfa_json_address(json, key, FIELD(uint64_t));
        break;
    case KIND_ID:
    case KIND_SIGNED:
        write_figure(document, key, (double)FIELD(int64_t), 0);
        break;
    case KIND_BYTES:
    case KIND_COUNT:
        write_figure(document, key, FIELD(double), member->kind == KIND_COUNT ? COUNT_DECIMALS : 0);
        break;
    case KIND_DATE:
    case KIND_TIME:
        write_figure(document, key, FIELD(double),
                     member->kind == KIND_DATE ? DATE_DECIMALS : TIME_DECIMALS);
        break;
    case KIND_TEXT:
        pfa_json_string(json, key, FIELD(char *const));
        break;
    case KIND_HEADING:
        write_heading(document, FIELD(struct profalloc_stack *const));
        break;
    case KIND_INSIDE:
        if (!document->is_sparse ||
            !(document->is_only_item || is_zeroed(field, record_of(member)->size)))
            write_object(document, key, record_of(member), field);
        break;
    case KIND_POINTER:
        write_object(document, key, record_of(member), FIELD(void *const));
        break;
    case KIND_INDEX:
        if (FIELD(size_t *const))
            write_whole(document, key, *FIELD(size_t *const));
        else
            json_null(json, key);
        break;
    case KIND_LIST:
    case KIND_INDEXES:
    case KIND_TABLE:
        write_list(document, member, object);
    }
}

/* A usage's members join those of its owner, so that a script says .live.bytes of anything. */
static void write_members(const struct document *document, const struct record *record,
                          const char *object)
{
    for (const struct member *member = record->members;
         member < record->members + record->member_count; member++) {
        if (document->is_sparse && member->is_detail)
            continue;
        if (!is_unknown(document, member, object))
            write_member(document, member, object);
        else if (!document->is_sparse || member->need != NEEDS_SCAN)
            json_null(document->json, member->name);
    }
    if (record->usage_offset && !(document->is_sparse && document->is_only_item))
        write_members(document, &pfa_records[RECORD_USAGE],
                      *(const char *const *)(object + record->usage_offset));
}

static void write_document(struct writer *out, const struct profalloc_snapshot *snapshot,
                           bool is_sparse)
{
    const struct profalloc_scan *scan = snapshot->scan;
    const struct saved_profile profile = { *snapshot, scan ? scan->holders : NULL,
                                           scan ? scan->holder_count : 0 };
    struct json json = { .out = out };
    pfa_json_open(&json, NULL, '{');
    pfa_json_unsigned(&json, "version", JSON_VERSION);
    write_members(&(struct document){ &json, scan, is_sparse, false },
                  &pfa_records[RECORD_SNAPSHOT], (const char *)&profile);
    pfa_json_close(&json, '}');
    write_char(out, '\n');
}

void pfa_format_json(struct writer *out, const struct profalloc_snapshot *snapshot,
                     struct arena *scratch)
{
    (void)scratch;
    write_document(out, snapshot, false);
}

void pfa_format_sparse_json(struct writer *out, const struct profalloc_snapshot *snapshot,
                            struct arena *scratch)
{
    (void)scratch;
    write_document(out, snapshot, true);
}

void pfa_json_sparse_usage(struct json *json, const struct profalloc_usage *usage)
{
    write_members(&(struct document){ json, true, true, false }, &pfa_records[RECORD_USAGE],
                  (const char *)usage);
}
