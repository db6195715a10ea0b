/* Reads in two passes, since members may come in any order. The first checks the grammar and the
 * version and sizes the tables, so that the second can turn each index into a pointer at once. */

#include "profile/command/saved/profile_file.h"
#include "profile/report/json_members.h"
#include "profile/support/collections.h"
#include "profile/support/parse.h"

#include <stdlib.h>

enum { MOST_ITEMS = 1 << 24, MOST_STACK_FRAMES = 1 << 14 };
/* Far above any heap's figures, and small enough that sums of their squares stay finite. */
#define LARGEST_FIGURE 1e30L
#define LONGEST_TIME 9e9L
/* Tools that hold numbers as doubles round the largest integers up, by less than this. */
#define ROUNDING_SLACK 2048
#define HOW_TO_SAVE "give a profile that profalloc wrote with the ending .json"

struct reader {
    struct scanner scanner;
    struct arena *arena;
    struct {
        char *records;
        size_t count;
    } tables[TABLE_COUNT];
};

static void *enough(struct reader *reader, void *allocation)
{
    if (!allocation)
        refuse(&reader->scanner, "out of memory; read it on a machine with more");
    return allocation;
}

static void *allocate(struct reader *reader, size_t count, size_t size)
{
    return enough(reader, pfa_arena_allocate(reader->arena, count, size));
}

static double take_figure(struct scanner *scanner, const struct member *member, long double least,
                          long double most)
{
    long double value = take_number(scanner);
    if (value < least || value > most)
        refuse_here(scanner, "\"%s\" must be from %Lg to %Lg", member->name, least, most);
    return (double)value;
}

static bool take_flag(struct scanner *scanner, const struct member *member)
{
    bool value = take_word(scanner, "true");
    if (!value && !take_word(scanner, "false"))
        refuse_here(scanner, "\"%s\" must be true or false", member->name);
    return value;
}

static uint64_t take_whole(struct scanner *scanner, const struct member *member, uint64_t most)
{
    long double value = take_number(scanner), limit = (long double)most;
    if (most >= INT64_MAX && value > limit && value <= limit + ROUNDING_SLACK)
        return most;
    if (value < 0 || value > limit || value != (long double)(uint64_t)value)
        refuse_here(scanner, "\"%s\" must be a whole number from 0 to %.0Lf", member->name, limit);
    return (uint64_t)value;
}

static uint64_t take_address(struct scanner *scanner, const struct member *member)
{
    const char *text = take_string(scanner);
    size_t digits =
        strncasecmp(text, "0x", 2) == 0 ? strspn(text + 2, "0123456789abcdefABCDEF") : 0;
    if (digits == 0 || digits > 2 * sizeof(uint64_t) || text[2 + digits])
        refuse_here(scanner, "\"%s\" must be an address such as \"0x11a9\"", member->name);
    return strtoull(text, NULL, 16);
}

static void *take_index(struct reader *reader, const struct member *member)
{
    const struct record *record = record_of(member);
    size_t index = take_whole(&reader->scanner, member, MOST_ITEMS);
    if (index >= reader->tables[record->table].count)
        refuse_here(&reader->scanner, "\"%s\" refers to %s %zu, but there are only %zu",
                    member->name, record->name, index, reader->tables[record->table].count);
    return reader->tables[record->table].records + index * record->size;
}

static void *read_record(struct reader *reader, const struct record *record, char *object);

static void *read_new_record(struct reader *reader, const struct record *record)
{
    return read_record(reader, record, allocate(reader, 1, record->size));
}

static void read_list(struct reader *reader, const struct member *member, char *object)
{
    const struct record *record = record_of(member);
    size_t most = member->kind == KIND_INDEXES ? MOST_STACK_FRAMES : MOST_ITEMS;
    struct list list = { 0 };
    while (next_item(&reader->scanner, list.count)) {
        void *item;
        if (list.count == most)
            refuse_here(&reader->scanner, "\"%s\" has more than %zu items", member->name, most);
        if (member->kind == KIND_TABLE) {
            item = reader->tables[record->table].records + list.count * record->size;
            *(size_t *)read_record(reader, record, item) = list.count;
        } else {
            item = member->kind == KIND_LIST ? read_new_record(reader, record)
                                             : take_index(reader, member);
        }
        enough(reader, pfa_list_append(reader->arena, &list, item) ? item : NULL);
    }
    memcpy(object + member->offset, &list.items, sizeof list.items);
    memcpy(object + member->count_offset, &list.count, sizeof list.count);
}

static void read_member(struct reader *reader, const struct member *member, char *object)
{
    struct scanner *scanner = &reader->scanner;
    void *field = object + member->offset;
    if (member->may_be_null && take_word(scanner, "null"))
        return;
    switch (member->kind) {
    case KIND_FLAG:
        *(int *)field = take_flag(scanner, member);
        break;
    case KIND_BOOL:
        *(bool *)field = take_flag(scanner, member);
        break;
    case KIND_SMALL:
        *(uint32_t *)field = (uint32_t)take_whole(scanner, member, UINT32_MAX);
        break;
    case KIND_UNSIGNED:
    case KIND_SIZE:
        *(uint64_t *)field =
            take_whole(scanner, member, member->kind == KIND_SIZE ? PTRDIFF_MAX : UINT64_MAX);
        break;
    case KIND_ADDRESS:
        *(uint64_t *)field = take_address(scanner, member);
        break;
    case KIND_THREAD:
    case KIND_PARENT:
        if (take_word(scanner, "null"))
            *(uint64_t *)field =
                member->kind == KIND_THREAD ? PROFALLOC_THREAD_OTHERS : PROFALLOC_THREAD_UNKNOWN;
        else
            *(uint64_t *)field = take_whole(scanner, member, INT64_MAX);
        break;
    case KIND_ID:
        *(int64_t *)field = (int64_t)take_whole(scanner, member, INT32_MAX);
        break;
    case KIND_SIGNED:
        *(int64_t *)field = (int64_t)take_figure(scanner, member, -0x1p62L, 0x1p62L);
        break;
    case KIND_HEADING:
        skip_value(scanner, 0);
        break;
    case KIND_BYTES:
    case KIND_COUNT:
    case KIND_DATE:
        *(double *)field = take_figure(scanner, member, -LARGEST_FIGURE, LARGEST_FIGURE);
        break;
    case KIND_TIME:
        *(double *)field = take_figure(scanner, member, 0, LONGEST_TIME);
        break;
    case KIND_TEXT:
        take_string(scanner);
        *(char **)field = enough(
            reader, pfa_arena_copy_text(reader->arena, scanner->text, strlen(scanner->text)));
        break;
    case KIND_INSIDE:
        read_record(reader, record_of(member), field);
        break;
    case KIND_POINTER:
        *(void **)field = read_new_record(reader, record_of(member));
        break;
    case KIND_INDEX:
        *(void **)field = take_index(reader, member);
        break;
    case KIND_LIST:
    case KIND_INDEXES:
    case KIND_TABLE:
        read_list(reader, member, object);
    }
}

/* Those of its usage follow the record's own. NULL after the last. */
static const struct member *member_at(const struct record *record, size_t place)
{
    if (place < record->member_count)
        return &record->members[place];
    place -= record->member_count;
    return record->usage_offset && place < pfa_records[RECORD_USAGE].member_count
               ? &pfa_records[RECORD_USAGE].members[place]
               : NULL;
}

static const struct member *find_member(const struct record *record, const char *name,
                                        size_t *place)
{
    const struct member *member;
    for (*place = 0; (member = member_at(record, *place)); ++*place) {
        if (*member->name == *name && strcmp(member->name, name) == 0)
            break;
    }
    return member;
}

static void *read_record(struct reader *reader, const struct record *record, char *object)
{
    struct scanner *scanner = &reader->scanner;
    const struct member *member;
    char *usage = NULL;
    uint64_t seen = 0;
    if (record->usage_offset) {
        usage = allocate(reader, 1, pfa_records[RECORD_USAGE].size);
        memcpy(object + record->usage_offset, &usage, sizeof usage);
    }
    for (size_t i = 0, place; next_member(scanner, i); i++) {
        if (!(member = find_member(record, scanner->text, &place))) {
            skip_value(scanner, 0);
            continue;
        }
        if (seen >> place & 1)
            refuse_here(scanner, "\"%s\" is there twice", member->name);
        seen |= (uint64_t)1 << place;
        read_member(reader, member, usage && place >= record->member_count ? usage : object);
    }
    for (size_t place = 0; (member = member_at(record, place)); place++) {
        char *owner = usage && place >= record->member_count ? usage : object;
        if (seen >> place & 1)
            continue;
        if (!member->is_optional)
            refuse_here(scanner, "this %s lacks \"%s\"", record->name, member->name);
        if (member->has_stand_in)
            memcpy(owner + member->offset, owner + member->stand_in_offset,
                   record_of(member)->size);
    }
    return object;
}

static void refuse_other_formats(struct scanner *scanner)
{
    static const struct {
        const char *start, *name;
    } others[] = {
        { "\x1f\x8b", "a pprof file, or another that needs gunzip" },
        { "<", "an HTML page" },
        { "profalloc: ", "a text report" },
        { "\177ELF", "an ELF file, and a core cannot be read from a pipe" },
        { "[", "JSON, but no profile" },
    };
    if (peek(scanner) == '{' && (scanner->next[1] || scanner->next + 1 == scanner->end))
        return;
    if (scanner->next == scanner->end)
        refuse(scanner, "it is empty; " HOW_TO_SAVE);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (starts_with(scanner->next, others[i].start))
            refuse(scanner, "it is %s; " HOW_TO_SAVE, others[i].name);
    }
    refuse(scanner, "it is not JSON in UTF-8, or in UTF-16 with a byte order mark; " HOW_TO_SAVE);
}

static void survey(struct reader *reader)
{
    struct scanner *scanner = &reader->scanner;
    long double version = 0;
    bool has_rate = false, has_sites = false;
    refuse_other_formats(scanner);
    for (size_t i = 0, place; next_member(scanner, i); i++) {
        const struct member *member =
            find_member(&pfa_records[RECORD_SNAPSHOT], scanner->text, &place);
        has_rate |= strcmp(scanner->text, "sample_rate") == 0;
        has_sites |= strcmp(scanner->text, "sites") == 0;
        if (strcmp(scanner->text, "version") == 0 && is_number_next(scanner)) {
            version = take_number(scanner);
            continue;
        }
        size_t count = skip_value(scanner, 1);
        if (member && member->kind == KIND_TABLE) {
            /* The larger, since the second pass reads a repeated member before it sees the repeat.
             */
            size_t *room = &reader->tables[record_of(member)->table].count;
            *room = LESSER(GREATER(*room, count), MOST_ITEMS);
        }
    }
    if (!has_rate && !has_sites)
        refuse(scanner, "it is JSON, but no profile; " HOW_TO_SAVE);
    if (version < JSON_VERSION)
        refuse(scanner, "its \"version\" is missing, or is no number from 1 up; " HOW_TO_SAVE);
    if (version != JSON_VERSION)
        refuse(scanner,
               "it is a profile of version %Lg, and this command reads version %d; use a later "
               "profalloc",
               version, JSON_VERSION);
    peek(scanner);
    if (scanner->next != scanner->end)
        refuse_here(scanner, "more follows the end of the profile");
}

static const struct profalloc_snapshot *read_or_escape(struct reader *reader)
{
    struct scanner *scanner = &reader->scanner;
    scanner->text = allocate(reader, 1, LONGEST_TEXT + sizeof(uint32_t) + 1);
    survey(reader);
    for (size_t i = 0; i < pfa_records[RECORD_SNAPSHOT].member_count; i++) {
        const struct record *record = record_of(&pfa_records[RECORD_SNAPSHOT].members[i]);
        if (pfa_records[RECORD_SNAPSHOT].members[i].kind == KIND_TABLE)
            reader->tables[record->table].records =
                allocate(reader, reader->tables[record->table].count, record->size);
    }
    scanner->next = scanner->start;
    struct saved_profile *profile = read_new_record(reader, &pfa_records[RECORD_SNAPSHOT]);
    complete_profile(profile);
    const char *flaw = find_inconsistency(profile, (size_t)(scanner->end - scanner->start));
    if (flaw)
        refuse(scanner, "%s; use the file as profalloc wrote it", flaw);
    return &profile->snapshot;
}

const struct profalloc_snapshot *read_profile(const char *bytes, size_t size, struct arena *arena,
                                              struct problem *problem)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *start = bytes + (starts_with(bytes, byte_order_mark) ? strlen(byte_order_mark) : 0);
    struct reader reader = {
        .scanner = { .start = start, .next = start, .end = bytes + size, .problem = problem },
        .arena = arena,
    };
    if (setjmp(reader.scanner.escape))
        return NULL;
    return read_or_escape(&reader);
}
