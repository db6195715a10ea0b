/* Unpacks the DEFLATE stream (RFC 1951) of a gzip file (RFC 1952) that the build has made. It
 * trusts its input, and reads a bit at a time: the page takes about two milliseconds. */
#include "profile/report/command_parts.h"

#include <limits.h>

enum { GZIP_HEADER_SIZE = 10, GZIP_LENGTH_SIZE = 4 };
enum block_kind { STORED, FIXED_CODES, OWN_CODES };
enum { END_OF_BLOCK = 256, MOST_LITERALS = 288, MOST_DISTANCES = 32, LONGEST_CODE = 15 };

struct input {
    const uint8_t *bytes;
    size_t bit;
};

/* A Huffman code, in which shorter codes come first and those of one length count upwards. */
struct code {
    uint16_t count_of_length[LONGEST_CODE + 1];
    uint16_t symbols[MOST_LITERALS]; /* in the order of their codes */
};

static unsigned take_bits(struct input *in, unsigned count)
{
    unsigned value = 0;
    for (unsigned i = 0; i < count; i++, in->bit++)
        value |= (unsigned)(in->bytes[in->bit / CHAR_BIT] >> in->bit % CHAR_BIT & 1) << i;
    return value;
}

static void make_code(struct code *code, const uint8_t *lengths, size_t count)
{
    uint16_t *next = code->symbols;
    for (size_t length = 1; length <= LONGEST_CODE; length++) {
        const uint16_t *first = next;
        for (size_t symbol = 0; symbol < count; symbol++) {
            if (lengths[symbol] == length)
                *next++ = (uint16_t)symbol;
        }
        code->count_of_length[length] = (uint16_t)(next - first);
    }
}

static unsigned take_symbol(struct input *in, const struct code *code)
{
    const uint16_t *symbols = code->symbols;
    unsigned rank = take_bits(in, 1); /* among the codes of this length, and then the longer ones */
    for (const uint16_t *count = &code->count_of_length[1]; rank >= *count; count++) {
        symbols += *count;
        rank = 2 * (rank - *count) + take_bits(in, 1);
    }
    return symbols[rank];
}

/* The lengths of a block's codes are themselves coded: 16 repeats the last, 17 and 18 repeat 0. */
static void take_lengths(struct input *in, uint8_t *lengths, size_t count)
{
    static const uint8_t order[] = { 16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                     11, 4,  12, 3, 13, 2, 14, 1, 15 };
    uint8_t own_lengths[sizeof order] = { 0 };
    for (size_t i = 0, given = take_bits(in, 4) + 4; i < given; i++)
        own_lengths[order[i]] = (uint8_t)take_bits(in, 3);
    struct code code;
    make_code(&code, own_lengths, sizeof order);
    for (size_t i = 0, times; i < count; i += times) {
        unsigned symbol = take_symbol(in, &code);
        times = symbol < 16    ? 1
                : symbol == 16 ? 3 + take_bits(in, 2)
                : symbol == 17 ? 3 + take_bits(in, 3)
                               : 11 + take_bits(in, 7);
        memset(lengths + i, symbol < 16 ? (int)symbol : symbol == 16 ? lengths[i - 1] : 0, times);
    }
}

static void take_codes(struct input *in, unsigned kind, struct code *literals,
                       struct code *distances)
{
    uint8_t lengths[MOST_LITERALS + MOST_DISTANCES] = { 0 };
    size_t literal_count = MOST_LITERALS, distance_count = MOST_DISTANCES;
    if (kind == FIXED_CODES) {
        for (size_t i = 0; i < sizeof lengths; i++)
            lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < MOST_LITERALS ? 8 : 5;
    } else {
        literal_count = take_bits(in, 5) + END_OF_BLOCK + 1;
        distance_count = take_bits(in, 5) + 1;
        take_lengths(in, lengths, literal_count + distance_count);
    }
    make_code(literals, lengths, literal_count);
    make_code(distances, lengths + literal_count, distance_count);
}

/* A length or a distance is like a floating-point number: its symbol has the exponent and the first
 * `digits` bits after the leading 1, and the rest follow it. */
static unsigned take_number(struct input *in, unsigned symbol, unsigned digits)
{
    unsigned leading_one = 1U << digits;
    if (symbol < leading_one)
        return symbol;
    unsigned rest = (symbol >> digits) - 1;
    return (leading_one + symbol % leading_one) << rest | take_bits(in, rest);
}

static char *unpack_coded_block(struct input *in, unsigned kind, char *out)
{
    enum { SHORTEST_COPY = 3, LONGEST_COPY = 258, LONGEST_COPY_SYMBOL = 285 };
    struct code literals, distances;
    take_codes(in, kind, &literals, &distances);
    for (unsigned symbol; (symbol = take_symbol(in, &literals)) != END_OF_BLOCK;) {
        if (symbol < END_OF_BLOCK) {
            *out++ = (char)symbol;
            continue;
        }
        unsigned length = symbol == LONGEST_COPY_SYMBOL
                              ? LONGEST_COPY
                              : SHORTEST_COPY + take_number(in, symbol - END_OF_BLOCK - 1, 2);
        const char *earlier = out - 1 - take_number(in, take_symbol(in, &distances), 1);
        while (length-- != 0)
            *out++ = *earlier++;
    }
    return out;
}

static char *unpack_stored_block(struct input *in, char *out)
{
    take_bits(in, (unsigned)(-in->bit % CHAR_BIT));
    unsigned length = take_bits(in, 16);
    take_bits(in, 16); /* its complement */
    while (length-- != 0)
        *out++ = (char)take_bits(in, CHAR_BIT);
    return out;
}

char *pfa_inflate(struct arena *arena, const char *start, const char *end)
{
    struct input in = { (const uint8_t *)end - GZIP_LENGTH_SIZE, 0 };
    char *text = ARENA_NEW(arena, char, (size_t)take_bits(&in, GZIP_LENGTH_SIZE * CHAR_BIT) + 1);
    in = (struct input){ (const uint8_t *)start + GZIP_HEADER_SIZE, 0 };
    for (char *out = text; out;) {
        bool is_last = take_bits(&in, 1);
        unsigned kind = take_bits(&in, 2);
        out = kind == STORED ? unpack_stored_block(&in, out) : unpack_coded_block(&in, kind, out);
        if (is_last)
            break;
    }
    return text;
}
