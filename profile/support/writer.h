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

/* Its writes raise no SIGPIPE or SIGXFSZ, wait as below, keep errno and cancel no thread. */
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

/* ---- stream.c ----
 * Writes to a descriptor whose reader may never read. What the program asks for waits as long as it
 * takes. What a trigger writes must not hold the program up, so its waits are limited. */

enum { STREAM_PATIENCE_SECONDS = 3 };

/* Returns 0 or an errno, which is ETIMEDOUT if patience ran out. Changes errno. */
int pfa_stream_write(int descriptor, const char *bytes, size_t size);

/* From now on, this thread gives up on a stream that takes nothing for STREAM_PATIENCE_SECONDS. */
void pfa_stream_limit_waits(void);
/* Once patience has run out, no limited write waits again until this is called. */
void pfa_stream_renew_patience(void);
/* While set, patience is never renewed, so it bounds all limited waits of the process together. */
extern INTERNAL atomic_bool pfa_is_exiting;

/* ---- whole_lines.c ----
 * A writer for a descriptor that other threads and processes write to as well. It ends each write
 * with a paragraph, or else a line, so reports mix only there. A lock could not do that between
 * processes, and could hang a debugger's call. */

struct whole_lines {
    struct writer out;  /* write here */
    struct writer held; /* what has yet to be sent */
};

/* Uses `buffer` until it is finished. Only lines of over PIPE_BUF bytes can be split, or of over
 * half of `capacity`. */
void pfa_start_whole_lines(struct whole_lines *lines, int descriptor, char *buffer,
                           size_t capacity);

/* Sends all that was written so far. */
void pfa_flush_whole_lines(struct whole_lines *lines);

/* ---- complain.c ----
 * The one-line messages with which the library and the command report trouble. */

/* Writes "profalloc: ", the pieces up to a NULL, and a newline. Control characters become '?', so
 * it is one line whatever the user typed. Keeps errno. */
void pfa_complain(int descriptor, const char *const *pieces);
#define COMPLAIN(descriptor, ...) \
    pfa_complain(descriptor, (const char *const[]){ __VA_ARGS__, NULL })
