/* The field numbers are those of profile.proto. */
#include "test/profile/command/serve/scraper.h"

#include "test/support/support.h"

enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, DEFAULT_TYPE = 14, FIELDS };
enum { GZIP_HEADER_SIZE = 10, PYROSCOPE_SIZE = 4 * MIB, PYROSCOPE_SAMPLES = 16000 };

struct field {
    uint64_t value; /* or the size of the bytes */
    const uint8_t *bytes;
};

static uint64_t take_varint(const uint8_t **cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        value |= (uint64_t)(**cursor & 0x7f) << shift;
        if (*(*cursor)++ < 0x80)
            return value;
    }
}

/* The fields of a message, as a list for each number. */
static struct list *split(struct arena *arena, const struct field *message)
{
    struct list *lists = ARENA_NEW(arena, struct list, FIELDS);
    for (const uint8_t *next = message->bytes; next < message->bytes + message->value;) {
        uint64_t key = take_varint(&next);
        struct field *field = ARENA_NEW(arena, struct field, 1);
        field->value = take_varint(&next);
        field->bytes = next;
        next += key & 7 ? field->value : 0;
        assert_in_range(key >> 3, 1, FIELDS - 1);
        pfa_list_append(arena, &lists[key >> 3], field);
    }
    return lists;
}

static uint64_t number_in(const struct list *list)
{
    return list->count != 0 ? ((const struct field *)list->items[list->count - 1])->value : 0;
}

static const char *text_in(struct arena *arena, const struct list *profile, const struct list *list)
{
    assert_true(number_in(list) < profile[STRING].count);
    const struct field *text = profile[STRING].items[number_in(list)];
    return pfa_arena_copy_text(arena, (const char *)text->bytes, text->value);
}

static struct field unpack_stored_blocks(struct arena *arena, const char *gzipped)
{
    const uint8_t *next = (const uint8_t *)gzipped + GZIP_HEADER_SIZE;
    uint8_t *bytes = ARENA_NEW(arena, uint8_t, PYROSCOPE_SIZE);
    size_t size = 0;
    for (bool is_last = false; !is_last;) {
        size_t length = (size_t)(next[1] | next[2] << 8);
        assert_in_range(next[0], 0, 1);
        is_last = next[0];
        assert_true(size + length <= PYROSCOPE_SIZE);
        memcpy(bytes + size, next + 5, length);
        size += length;
        next += 5 + length;
    }
    return (struct field){ size, bytes };
}

static void check_tables(struct arena *arena, const struct list *profile)
{
    static const char *const types[] = { "alloc_objects", "alloc_space", "inuse_objects",
                                         "inuse_space" };
    assert_int_equal(profile[SAMPLE_TYPE].count, COUNT_OF(types));
    for (size_t i = 0; i < COUNT_OF(types); i++)
        assert_string_equal(
            text_in(arena, profile, &split(arena, profile[SAMPLE_TYPE].items[i])[1]), types[i]);
    /* Parca wants ids that count from 1, and some sample. */
    for (size_t table = MAPPING; table <= FUNCTION; table++) {
        for (size_t i = 0; i < profile[table].count; i++)
            assert_int_equal(number_in(&split(arena, profile[table].items[i])[1]), i + 1);
    }
    assert_in_range(profile[SAMPLE].count, 1, PYROSCOPE_SAMPLES);
}

static uint64_t *read_addresses(struct arena *arena, const struct list *profile,
                                struct scraped *scraped)
{
    uint64_t *addresses = ARENA_NEW(arena, uint64_t, profile[LOCATION].count + 1);
    for (size_t i = 0; i < profile[LOCATION].count; i++) {
        const struct list *location = split(arena, profile[LOCATION].items[i]);
        addresses[i + 1] = number_in(&location[3]);
        if (number_in(&location[2]) == 0)
            continue;
        const struct list *mapping =
            split(arena, profile[MAPPING].items[number_in(&location[2]) - 1]);
        assert_in_range(addresses[i + 1], number_in(&mapping[2]), number_in(&mapping[3]) - 1);
        scraped->unnamed_locations += location[4].count == 0 && !number_in(&mapping[7]);
    }
    return addresses;
}

/* To Alloy a sample is its addresses and its labels. It remembers every one that it has seen. */
static int64_t *last_bytes_of(struct scraper *scraper, const char *identity, size_t size)
{
    struct text_entry *entry =
        pfa_text_set_add(&scraper->arena, &scraper->last_by_identity, identity, size);
    if (!entry->value)
        entry->value = ARENA_NEW(&scraper->arena, int64_t, 1);
    return (int64_t *)entry->value;
}

struct scraped scrape_profile(struct scraper *scraper, const char *gzipped)
{
    struct arena *arena = &(struct arena){ 0 };
    struct field whole = unpack_stored_blocks(arena, gzipped);
    const struct list *profile = split(arena, &whole);
    struct scraped scraped = { .sample_count = profile[SAMPLE].count, .size = whole.value };
    check_tables(arena, profile);
    scraped.default_type = formatted("%s", text_in(arena, profile, &profile[DEFAULT_TYPE]));
    const uint64_t *addresses = read_addresses(arena, profile, &scraped);
    for (size_t i = 0; i < profile[SAMPLE].count; i++) {
        const struct list *sample = split(arena, profile[SAMPLE].items[i]);
        const struct field *ids = sample[1].items[0], *values = sample[2].items[0];
        char identity[4 * KIB], *end = identity;
        for (const uint8_t *next = ids->bytes; next < ids->bytes + ids->value;)
            end = mempcpy(end, &addresses[take_varint(&next)], sizeof *addresses);
        for (size_t j = 0; j < sample[3].count; j++) {
            const struct list *label = split(arena, sample[3].items[j]);
            assert_contains("type program", text_in(arena, profile, &label[1]));
            end = stpcpy(end, text_in(arena, profile, &label[2]));
        }
        const uint8_t *next = values->bytes;
        int64_t *last = last_bytes_of(scraper, identity, (size_t)(end - identity));
        for (size_t j = 0; j < COUNT_OF(scraped.totals); j++) {
            int64_t value = (int64_t)take_varint(&next);
            scraped.totals[j] += value;
            if (j == PPROF_ALLOC_SPACE) {
                assert_true(value >= *last);
                scraped.new_bytes += value - *last;
                *last = value;
            }
        }
        assert_ptr_equal(next, values->bytes + values->value);
    }
    pfa_arena_free(arena);
    return scraped;
}
