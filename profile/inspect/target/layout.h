/* Reads a target's records by its description. The allocator's are read a field at a time, so no
 * reader knows their structs. The profiler's are converted to this build's structs. */
#pragma once

#include "profile/inspect/target/target.h"

#include <string.h>

/* A description with a larger record is refused. */
#define LARGEST_RECORD (64 * KIB)

/* Whether it is safe to read by. Everything below relies on that. */
bool pfa_description_is_sound(const struct description *description);

/* Of a record or a field; or a number. */
static inline size_t described(const struct target *target, enum fact_name name)
{
    return target->description.facts[name].size;
}

static inline size_t described_offset(const struct target *target, enum fact_name field)
{
    return target->description.facts[field].offset;
}

/* An integer or a pointer, from a copy of its record. */
FAST_PATH uint64_t field_of(const struct target *target, const void *record, enum fact_name field)
{
    const unsigned char *bytes = (const unsigned char *)record + described_offset(target, field);
    uint64_t value = 0;
    if (LIKELY(described(target, field) >= sizeof value)) {
        memcpy(&value, bytes, sizeof value);
    } else if (described(target, field) == sizeof(uint32_t)) {
        memcpy(&value, bytes, sizeof(uint32_t));
    } else {
        for (size_t i = described(target, field); i != 0; i--)
            value = value << 8 | bytes[i - 1];
    }
    return value;
}

/* One of an array of words. */
static inline uint64_t word_of(const struct target *target, const void *record,
                               enum fact_name field, size_t index)
{
    uint64_t word;
    memcpy(&word, (const char *)record + described_offset(target, field) + index * sizeof word,
           sizeof word);
    return word;
}

/* An integer or a pointer, from the record at an address of the target's. False for address 0. */
bool pfa_read_field(struct target *target, uint64_t address, enum fact_name field, uint64_t *value);

/* Whether the target lays one of the profiler's records out as this build does. */
bool pfa_has_own_layout(const struct target *target, enum fact_name record, size_t own_size);

/* Both fill in this build's struct, with zeros where the target has nothing. The first is given a
 * copy of the target's record. The second reads it, and returns false if it cannot. */
void pfa_convert_record(const struct target *target, enum fact_name record, const void *copy,
                        void *own, size_t own_size);
bool pfa_read_record(struct target *target, enum fact_name record, uint64_t address, void *own,
                     size_t own_size);
#define READ_RECORD(target, record, address, own) \
    pfa_read_record(target, record, (uintptr_t)(address), (void *)(own), sizeof *(own))

/* How many chunks its largest slabs have. */
size_t pfa_largest_capacity(const struct target *target);

/* The largest size in a class of an account's key; 0 if there is no such class. */
uint64_t pfa_size_of_key_class(const struct target *target, unsigned size_class);

/* The least that the target's malloc serves with a chunk of that size. */
uint64_t pfa_least_request(const struct target *target, uint64_t chunk_size);
