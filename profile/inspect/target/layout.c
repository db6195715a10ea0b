/* Checks a description, and converts records by it. */
#include "profile/inspect/target/layout.h"

#include "profile/record/size_buckets.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a field widens by zeros at its end");

enum { WORD = sizeof(uint64_t), CHUNKS_PER_ROW = 64 };

static bool is_field_of(size_t name, enum fact_name record)
{
    return pfa_own_fields[name].size != 0 && pfa_own_fields[name].record == record;
}

static bool has_sound_fields(const struct fact *facts)
{
    for (size_t i = 0; i < FACT_COUNT; i++) {
        uint64_t record_size = facts[pfa_own_fields[i].record].size;
        if (pfa_own_fields[i].size != 0 &&
            (record_size > LARGEST_RECORD || (facts[i].size == 0 && i < FIRST_FACT_COUNT) ||
             (uint64_t)facts[i].offset + facts[i].size > record_size))
            return false;
    }
    return true;
}

static bool has_sound_classes(const struct description *description)
{
    const struct fact *facts = description->facts;
    size_t small = facts[FACT_SMALL_CLASSES].size;
    size_t words = LESSER(LESSER(facts[FACT_SLAB_FREE].size, facts[FACT_SLAB_SAMPLED].size),
                          facts[FACT_SLAB_HEADER_TABLE].size) /
                   WORD;
    if (description->class_count > MOST_DESCRIBED_CLASSES || small > description->class_count ||
        small == 0 || words == 0)
        return false;
    for (size_t i = 0; i < description->class_count; i++) {
        const struct described_class *each = &description->classes[i];
        if (each->chunk_size <= (i == 0 ? WORD - 1 : each[-1].chunk_size))
            return false;
        if (i < small && (each->capacity == 0 ||
                          each->capacity > LESSER(words * CHUNKS_PER_ROW, MOST_DESCRIBED_CHUNKS) ||
                          (uint64_t)each->capacity * each->chunk_size >
                              (uint64_t)each->units * facts[FACT_BYTES_OF_UNIT].size))
            return false;
    }
    return true;
}

/* A row of the header table has the groups of one word of a slab's bitmaps. */
static bool has_sound_headers(const struct fact *facts)
{
    enum { LARGEST_HEADER = 64 };
    size_t groups = facts[FACT_HEADER_ROW_GROUPS].size / WORD;
    size_t headers = facts[FACT_HEADER_GROUP_HEADERS].size / facts[FACT_HEADER].size;
    return groups * headers == CHUNKS_PER_ROW && facts[FACT_HEADER_WEIGHT].size == sizeof(float) &&
           facts[FACT_HEADER_GROUP].size <= headers * LARGEST_HEADER &&
           facts[FACT_HEADER_ROW].size <= 2 * groups * WORD;
}

bool pfa_description_is_sound(const struct description *description)
{
    const struct fact *facts = description->facts;
    return description->fact_count >= FIRST_FACT_COUNT && has_sound_fields(facts) &&
           has_sound_classes(description) && has_sound_headers(facts) &&
           is_power_of_two(facts[FACT_BYTES_OF_POOL_PAGE].size) &&
           is_power_of_two(facts[FACT_BYTES_OF_UNIT].size) &&
           is_power_of_two(facts[FACT_BYTES_BEFORE_LARGE_CHUNK].size) &&
           facts[FACT_BYTES_BEFORE_RECORDS].size < facts[FACT_BYTES_OF_POOL_PAGE].size &&
           facts[FACT_FRAME_BLOCK_FRAMES].size >= WORD;
}

bool pfa_read_field(struct target *target, uint64_t address, enum fact_name field, uint64_t *value)
{
    *value = 0;
    return address != 0 && target_read(target, address + described_offset(target, field), value,
                                       LESSER(described(target, field), sizeof *value));
}

bool pfa_has_own_layout(const struct target *target, enum fact_name record, size_t own_size)
{
    bool is_same = described(target, record) == own_size;
    for (unsigned i = 0; i < FACT_COUNT; i++) {
        if (is_field_of(i, record))
            is_same &= described_offset(target, i) == pfa_own_fields[i].offset &&
                       described(target, i) == pfa_own_fields[i].size;
    }
    return is_same;
}

void pfa_convert_record(const struct target *target, enum fact_name record, const void *copy,
                        void *own, size_t own_size)
{
    memset(own, 0, own_size);
    for (unsigned i = record; i < FACT_COUNT; i++) {
        if (is_field_of(i, record))
            memcpy((char *)own + pfa_own_fields[i].offset,
                   (const char *)copy + described_offset(target, i),
                   LESSER(described(target, i), pfa_own_fields[i].size));
    }
}

bool pfa_read_record(struct target *target, enum fact_name record, uint64_t address, void *own,
                     size_t own_size)
{
    if (address == 0)
        return false;
    if (pfa_has_own_layout(target, record, own_size))
        return target_read(target, address, own, own_size);
    if (!target->record_copy)
        target->record_copy = pfa_arena_allocate(&target->arena, 1, LARGEST_RECORD);
    if (!target->record_copy ||
        !target_read(target, address, target->record_copy, described(target, record)))
        return false;
    pfa_convert_record(target, record, target->record_copy, own, own_size);
    return true;
}

size_t pfa_largest_capacity(const struct target *target)
{
    size_t largest = 1;
    for (size_t i = 0; i < described(target, FACT_SMALL_CLASSES); i++)
        largest = GREATER(largest, target->description.classes[i].capacity);
    return largest;
}

uint64_t pfa_size_of_key_class(const struct target *target, unsigned size_class)
{
    const struct described_class *classes = target->description.classes;
    unsigned small = (unsigned)described(target, FACT_SMALL_CLASSES);
    if (size_class < small)
        return classes[size_class].chunk_size;
    return size_of_step(size_step_of(classes[small - 1].chunk_size + 1ULL) + size_class - small);
}

uint64_t pfa_least_request(const struct target *target, uint64_t chunk_size)
{
    const struct description *description = &target->description;
    uint64_t least = 0;
    for (size_t i = 0; i < description->class_count; i++) {
        if (description->classes[i].chunk_size >= chunk_size)
            return least;
        least = description->classes[i].chunk_size + 1ULL;
    }
    /* Past the classes, a size is rounded up by less than a unit. */
    return GREATER(least, chunk_size - LESSER(described(target, FACT_BYTES_OF_UNIT), chunk_size));
}
