/* Buffered output without stdio, which would allocate, take the host's locks and obey its locale.
 * After the first error a writer drops everything, so callers check once, at the end. */
#pragma once

#include "alloc/base/base.h"

#include <string.h>

struct writer {
    char *buffer;
    size_t capacity, used;
    int error; /* the first errno, or 0 */
    /* Takes a full buffer, and returns 0 or an errno. */
    int (*sink)(struct writer *writer, const char *bytes, size_t size);
    int descriptor; /* for the descriptor's sink */
    void *context;  /* for any other */
};

/* Its writes raise no SIGPIPE or SIGXFSZ, wait as stream.h says, keep errno and cancel no thread.
 */
struct writer pfa_writer_to_descriptor(int descriptor, char *buffer, size_t capacity);

/* Returns the writer's error. */
int pfa_writer_flush(struct writer *writer);

void pfa_write_bytes(struct writer *writer, const void *bytes, size_t size);
void pfa_write_unsigned(struct writer *writer, uint64_t value);
/* Without a prefix, padded with zeros to `least_digits`. */
void pfa_write_hex(struct writer *writer, uint64_t value, unsigned least_digits);

static inline void write_text(struct writer *writer, const char *text)
{
    pfa_write_bytes(writer, text, strlen(text));
}

static inline void write_char(struct writer *writer, char character)
{
    if (writer->used < writer->capacity)
        writer->buffer[writer->used++] = character;
    else
        pfa_write_bytes(writer, &character, 1);
}
