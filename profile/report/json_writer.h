/* Writes JSON that is valid whatever bytes a name holds, and safe within an HTML script element. */
#pragma once

#include "profile/support/writer.h"

/* Puts the commas in. Starts as { .out = writer }. */
struct json {
    struct writer *out;
    bool follows_value;
};

/* In each of these `key` is a plain word that names a member of an object. It is NULL for an
 * element of an array, and for the outermost value. */

/* `bracket` is one of { [ to open, and of } ] to close. */
void pfa_json_open(struct json *json, const char *key, char bracket);
void pfa_json_close(struct json *json, char bracket);

/* NULL is null. Escapes < > & U+2028 and U+2029. A byte that is not UTF-8 reads as \xNN. */
void pfa_json_string(struct json *json, const char *key, const char *text);
void pfa_json_unsigned(struct json *json, const char *key, uint64_t value);
/* Rounded to `decimals` places, at most 9, without trailing zeros. Whole numbers below 2^64 are
 * exact. What is not finite is null. */
void pfa_json_number(struct json *json, const char *key, double value, unsigned decimals);
void pfa_json_boolean(struct json *json, const char *key, bool value);
/* A string such as "0x7f3a", since many readers lose the low bits of a 64-bit number. */
void pfa_json_address(struct json *json, const char *key, uint64_t address);

static inline void json_null(struct json *json, const char *key)
{
    pfa_json_string(json, key, NULL);
}
