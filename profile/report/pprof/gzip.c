/* The framing of RFC 1952, around the stored blocks of RFC 1951. */
#include "profile/report/pprof/wire.h"

#include "profile/support/math.h"

#include <limits.h>

struct gzip {
    struct writer content, *out;
    struct crc32 crc;
    uint32_t size; /* modulo 2^32, as the format has it */
    char block[UINT16_MAX];
};

static void write_little_endian(struct writer *out, uint32_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        write_char(out, (char)(value >> i * CHAR_BIT));
}

static void write_block_header(struct writer *out, uint32_t size, bool is_last)
{
    write_char(out, (char)is_last);
    write_little_endian(out, size, sizeof(uint16_t));
    write_little_endian(out, ~size, sizeof(uint16_t));
}

static int write_block(struct writer *content, const char *bytes, size_t size)
{
    struct gzip *gzip = content->context;
    write_block_header(gzip->out, (uint32_t)size, false);
    pfa_write_bytes(gzip->out, bytes, size);
    pfa_crc32_add(&gzip->crc, bytes, size);
    gzip->size += (uint32_t)size;
    return gzip->out->error;
}

struct writer *pfa_gzip_begin(struct writer *out, struct arena *arena)
{
    /* The magic number, "deflate", no flags, no date, no hint on speed, and "Unix". */
    static const uint8_t header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3 };
    struct gzip *gzip = ARENA_NEW(arena, struct gzip, 1);
    if (!gzip)
        return NULL;
    gzip->out = out;
    gzip->content = (struct writer){
        .buffer = gzip->block, .capacity = sizeof gzip->block, .sink = write_block, .context = gzip
    };
    pfa_crc32_start(&gzip->crc);
    pfa_write_bytes(out, header, sizeof header);
    return &gzip->content;
}

void pfa_gzip_end(struct writer *content)
{
    struct gzip *gzip = content->context;
    pfa_writer_flush(content);
    write_block_header(gzip->out, 0, true);
    write_little_endian(gzip->out, gzip->crc.value, sizeof(uint32_t));
    write_little_endian(gzip->out, gzip->size, sizeof(uint32_t));
}
