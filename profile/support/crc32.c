/* CRC-32 as RFC 1952 defines it, a byte at a time. */
#include "profile/support/math.h"

#include <limits.h>

#define REVERSED_POLYNOMIAL 0xedb88320

void pfa_crc32_start(struct crc32 *crc)
{
    crc->value = 0;
    for (uint32_t byte = 0; byte < COUNT_OF(crc->table); byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < CHAR_BIT; bit++)
            remainder = remainder >> 1 ^ (remainder & 1 ? REVERSED_POLYNOMIAL : 0);
        crc->table[byte] = remainder;
    }
}

void pfa_crc32_add(struct crc32 *crc, const void *bytes, size_t size)
{
    uint32_t remainder = ~crc->value;
    for (const uint8_t *next = bytes; size != 0; size--)
        remainder = crc->table[(uint8_t)remainder ^ *next++] ^ remainder >> CHAR_BIT;
    crc->value = ~remainder;
}
