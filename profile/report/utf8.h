/* Tells well-formed UTF-8 from other bytes, which reports spell as \xNN. */
#pragma once

#include "alloc/base/base.h"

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
