/* The two wire types that profile.proto needs. */
#include "profile/report/pprof/wire.h"

#include "profile/support/parse.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, WIRE_TYPE_BITS = 3 };
enum { VARINT_BITS = 7, VARINT_CONTINUES = 0x80, LONGEST_VARINT = 10 };

static bool reserve(struct message *message, size_t size)
{
    if (size <= message->capacity - message->size)
        return true;
    size_t capacity = 2 * (message->size + size);
    uint8_t *bytes = ARENA_NEW(message->arena, uint8_t, capacity);
    if (!bytes)
        return false;
    if (message->size != 0)
        memcpy(bytes, message->bytes, message->size);
    message->bytes = bytes;
    message->capacity = capacity;
    return true;
}

static void append(struct message *message, const void *bytes, size_t size)
{
    if (size != 0 && reserve(message, size)) {
        memcpy(message->bytes + message->size, bytes, size);
        message->size += size;
    }
}

void pfa_message_varint(struct message *content, uint64_t value)
{
    if (!reserve(content, LONGEST_VARINT))
        return;
    for (; value >= VARINT_CONTINUES; value >>= VARINT_BITS)
        content->bytes[content->size++] = (uint8_t)(value | VARINT_CONTINUES);
    content->bytes[content->size++] = (uint8_t)value;
}

void pfa_message_number(struct message *message, unsigned field, uint64_t value)
{
    if (value != 0) {
        pfa_message_varint(message, field << WIRE_TYPE_BITS | WIRE_VARINT);
        pfa_message_varint(message, value);
    }
}

void pfa_message_text(struct message *content, const char *text)
{
    while (*text) {
        size_t length = utf8_character_length(text);
        if (length != 0) {
            append(content, text, length);
            text += length;
        } else {
            char escape[] = "\\xNN";
            struct writer digits = { .buffer = escape + strlen("\\x"), .capacity = 2 };
            pfa_write_hex(&digits, (uint8_t)*text++, 2);
            append(content, escape, sizeof escape - 1);
        }
    }
}

void pfa_message_move_into(struct message *outer, unsigned field, struct message *content)
{
    pfa_message_varint(outer, field << WIRE_TYPE_BITS | WIRE_BYTES);
    pfa_message_varint(outer, content->size);
    append(outer, content->bytes, content->size);
    content->size = 0;
}

void pfa_message_move_out(struct writer *out, struct message *message)
{
    pfa_write_bytes(out, message->bytes, message->size);
    message->size = 0;
}
