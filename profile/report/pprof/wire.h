/* The bytes of a pprof file: protocol buffer messages, inside gzip. */
#pragma once

#include "profile/support/arena.h"
#include "profile/support/writer.h"

/* ---- message.c ----
 * Encodes protocol buffer messages. A failure sets the arena's has_failed. */

/* Starts as { .arena = arena }. Moving one on empties it for reuse. */
struct message {
    struct arena *arena;
    uint8_t *bytes;
    size_t size, capacity;
};

/* Leaves out 0, which is what readers assume. */
void pfa_message_number(struct message *message, unsigned field, uint64_t value);

/* These two build the content of a packed field and of a string. The text becomes valid UTF-8,
 * which strict readers demand: any other byte reads as \xNN. */
void pfa_message_varint(struct message *content, uint64_t value);
void pfa_message_text(struct message *content, const char *text);

void pfa_message_move_into(struct message *outer, unsigned field, struct message *content);
void pfa_message_move_out(struct writer *out, struct message *message);

/* ---- gzip.c ----
 * Wraps output in a gzip file of stored blocks, which pprof's readers take like any other. */

/* Returns the writer for the file's content, or NULL for want of memory. */
struct writer *pfa_gzip_begin(struct writer *out, struct arena *arena);
void pfa_gzip_end(struct writer *content);
