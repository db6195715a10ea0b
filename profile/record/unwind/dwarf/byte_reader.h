/* Reads DWARF's numbers from bytes that may be malformed. */
#pragma once

#include "alloc/base/base.h"

#include <string.h>

/* After a failure the reader is empty, and each read gives 0. */
struct reader {
    uintptr_t at, end;
    bool has_failed;
};

/* How .eh_frame writes a pointer: a format, plus what it is relative to. */
enum {
    POINTER_NATIVE = 0x00,
    POINTER_ULEB128 = 0x01,
    POINTER_UNSIGNED_2 = 0x02,
    POINTER_UNSIGNED_4 = 0x03,
    POINTER_UNSIGNED_8 = 0x04,
    POINTER_SLEB128 = 0x09,
    POINTER_SIGNED_2 = 0x0a,
    POINTER_SIGNED_4 = 0x0b,
    POINTER_SIGNED_8 = 0x0c,
    POINTER_FORMAT_MASK = 0x0f,
    POINTER_FROM_ITSELF = 0x10,
    POINTER_FROM_HEADER = 0x30,
};

static inline uint64_t reader_fail(struct reader *reader)
{
    reader->at = reader->end;
    reader->has_failed = true;
    return 0;
}

static inline bool reader_has_more(const struct reader *reader)
{
    return reader->at < reader->end;
}

/* Splits off the next `size` bytes. */
static inline struct reader read_part(struct reader *reader, uint64_t size)
{
    if (size > reader->end - reader->at) {
        reader_fail(reader);
        return *reader;
    }
    reader->at += size;
    return (struct reader){ reader->at - size, reader->at, reader->has_failed };
}

/* `size` is 1, 2, 4 or 8. Both processors are little-endian. */
static inline uint64_t read_unsigned(struct reader *reader, size_t size)
{
    uint64_t value = 0;
    struct reader part = read_part(reader, size);
    if (!part.has_failed)
        memcpy(&value, (const void *)part.at, size);
    return value;
}

static inline uint8_t read_byte(struct reader *reader)
{
    return (uint8_t)read_unsigned(reader, 1);
}

/* Signed numbers are kept as unsigned ones, whose arithmetic may wrap. */
static inline uint64_t extend_sign(uint64_t value, size_t bits)
{
    uint64_t sign = (uint64_t)1 << (bits - 1);
    return (value ^ sign) - sign;
}

static inline uint64_t read_signed(struct reader *reader, size_t size)
{
    return extend_sign(read_unsigned(reader, size), size * 8);
}

uint64_t pfa_read_uleb128(struct reader *reader);
uint64_t pfa_read_sleb128(struct reader *reader);
/* Fails unless the pointer is absolute or relative to itself. */
uintptr_t pfa_read_pointer(struct reader *reader, uint8_t encoding);
