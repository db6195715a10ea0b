/* Operations on the bits [from, to) of an array of words. */
#pragma once

#include "alloc/base/base.h"

enum { WORD_BITS = 64 };

/* The bits of the range that lie in the word that holds bit `from`. */
static inline uint64_t bitmap_span(size_t from, size_t to)
{
    size_t length = LESSER(to - from, WORD_BITS - from % WORD_BITS);
    return (UINT64_MAX >> (WORD_BITS - length)) << from % WORD_BITS;
}

static inline size_t bitmap_next_word(size_t bit)
{
    return (bit | (WORD_BITS - 1)) + 1;
}

static inline bool bitmap_get(const uint64_t *words, size_t bit)
{
    return words[bit / WORD_BITS] >> bit % WORD_BITS & 1;
}

static inline void bitmap_fill(uint64_t *words, size_t from, size_t to, bool value)
{
    for (; from < to; from = bitmap_next_word(from)) {
        uint64_t span = bitmap_span(from, to), *word = &words[from / WORD_BITS];
        *word = value ? *word | span : *word & ~span;
    }
}

static inline size_t bitmap_count(const uint64_t *words, size_t from, size_t to)
{
    size_t count = 0;
    for (; from < to; from = bitmap_next_word(from))
        count += count_bits(words[from / WORD_BITS] & bitmap_span(from, to));
    return count;
}

/* The first bit with that value, or `to`. */
static inline size_t bitmap_find(const uint64_t *words, size_t from, size_t to, bool value)
{
    for (; from < to; from = bitmap_next_word(from)) {
        uint64_t word = words[from / WORD_BITS];
        uint64_t found = (value ? word : ~word) & bitmap_span(from, to);
        if (found)
            return align_down(from, WORD_BITS) + lowest_bit(found);
    }
    return to;
}

/* One past the last bit with that value, or `from`. */
static inline size_t bitmap_find_end(const uint64_t *words, size_t from, size_t to, bool value)
{
    while (to > from) {
        size_t start = GREATER(align_down(to - 1, WORD_BITS), from);
        uint64_t word = words[start / WORD_BITS];
        uint64_t found = (value ? word : ~word) & bitmap_span(start, to);
        if (found)
            return align_down(start, WORD_BITS) + highest_bit(found) + 1;
        to = start;
    }
    return from;
}
