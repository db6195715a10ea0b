/* Takes text apart without the locale. */
#pragma once

#include "alloc/base/base.h"

#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A list of words is one string, such as "libc.so|ld-linux". An array of pointers would have to be
 * relocated at the start of every process. */

/* The list without its first word, or NULL if that was the last. */
const char *pfa_next_word(const char *words);
/* The length of the first word that the text starts with, or 0. */
size_t pfa_length_of_prefix(const char *text, const char *words);
bool pfa_is_one_of(const char *text, const char *words);
/* `text` may be NULL. */
bool pfa_contains_any(const char *text, const char *words);

static inline bool starts_with_any(const char *text, const char *words)
{
    return pfa_length_of_prefix(text, words) != 0;
}

static inline const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Moves the cursor past the digits. `base` is 10, or 16 in lower case. */
static inline uint64_t scan_number(const char **cursor, unsigned base)
{
    static const char digits[] = "0123456789abcdef";
    uint64_t value = 0;
    for (const char *digit; (digit = memchr(digits, **cursor, base)); ++*cursor)
        value = value * base + (uint64_t)(digit - digits);
    return value;
}

/* Terminates the next line and moves the cursor past it. NULL if no whole line is left. */
static inline char *take_line(char **cursor)
{
    char *line = *cursor, *end = strchr(line, '\n');
    if (!end)
        return NULL;
    *end = '\0';
    *cursor = end + 1;
    return line;
}

/* Tells well-formed UTF-8 from other bytes, which reports spell as \xNN. */

/* The length of the character that terminated `text` starts with, or 0 if it is ill-formed.
 * The ranges are those of table 3-7 in the Unicode standard. */
static inline size_t utf8_character_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    unsigned lead = bytes[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    /* These exclude overlong forms, surrogates, and what lies past U+10FFFF. */
    unsigned lowest_second = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned highest_second = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (bytes[1] < lowest_second || bytes[1] > highest_second)
        return 0;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    for (size_t i = 2; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    }
    return length;
}
