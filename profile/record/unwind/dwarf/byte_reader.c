/* Reads DWARF's numbers of variable length. */
#include "profile/record/unwind/dwarf/byte_reader.h"

enum { LEB128_BITS = 7, LEB128_MORE = 0x80 };

static uint64_t read_leb128(struct reader *reader, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned bits = LEB128_BITS; bits < 64 + LEB128_BITS; bits += LEB128_BITS) {
        uint8_t byte = read_byte(reader);
        value |= (uint64_t)(byte & ~LEB128_MORE) << (bits - LEB128_BITS);
        if (!(byte & LEB128_MORE))
            return is_signed && bits < 64 ? extend_sign(value, bits) : value;
    }
    return reader_fail(reader);
}

uint64_t pfa_read_uleb128(struct reader *reader)
{
    return read_leb128(reader, false);
}

uint64_t pfa_read_sleb128(struct reader *reader)
{
    return read_leb128(reader, true);
}

static uint64_t read_in_format(struct reader *reader, unsigned format)
{
    switch (format) {
    case POINTER_NATIVE:
    case POINTER_UNSIGNED_8:
    case POINTER_SIGNED_8:
        return read_unsigned(reader, 8);
    case POINTER_UNSIGNED_4:
        return read_unsigned(reader, 4);
    case POINTER_SIGNED_4:
        return read_signed(reader, 4);
    case POINTER_UNSIGNED_2:
        return read_unsigned(reader, 2);
    case POINTER_SIGNED_2:
        return read_signed(reader, 2);
    case POINTER_ULEB128:
        return pfa_read_uleb128(reader);
    case POINTER_SLEB128:
        return pfa_read_sleb128(reader);
    default:
        return reader_fail(reader);
    }
}

uintptr_t pfa_read_pointer(struct reader *reader, uint8_t encoding)
{
    uintptr_t place = reader->at, value = read_in_format(reader, encoding & POINTER_FORMAT_MASK);
    switch (encoding & ~POINTER_FORMAT_MASK) {
    case 0:
        return value;
    case POINTER_FROM_ITSELF:
        return place + value;
    default:
        return reader_fail(reader);
    }
}
