/* The checksum of gzip files and of .gnu_debuglink. */
#pragma once

#include "alloc/base/base.h"

struct crc32 {
    uint32_t value; /* of the bytes added so far */
    uint32_t table[UINT8_MAX + 1];
};

void pfa_crc32_start(struct crc32 *crc);
void pfa_crc32_add(struct crc32 *crc, const void *bytes, size_t size);
