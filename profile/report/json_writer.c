/* JSON's punctuation, strings and numbers. */
#include "profile/report/json_writer.h"

#include "profile/support/parse.h"

#define TWO_TO_THE_64 0x1p64

static void begin_value(struct json *json, const char *key)
{
    if (json->follows_value)
        write_char(json->out, ',');
    json->follows_value = true;
    if (key) {
        write_char(json->out, '"');
        write_text(json->out, key);
        write_char(json->out, '"');
        write_char(json->out, ':');
    }
}

void pfa_json_open(struct json *json, const char *key, char bracket)
{
    begin_value(json, key);
    write_char(json->out, bracket);
    json->follows_value = false;
}

void pfa_json_close(struct json *json, char bracket)
{
    write_char(json->out, bracket);
    json->follows_value = true;
}

/* Returns how many bytes of `text` it took. */
static size_t write_character(struct writer *out, const char *text)
{
    unsigned char byte = (unsigned char)*text;
    size_t length = utf8_character_length(text);
    if (length == 0) {
        write_text(out, "\\\\x");
        pfa_write_hex(out, byte, 2);
        return 1;
    }
    if (byte == '"' || byte == '\\') {
        write_char(out, '\\');
        write_char(out, *text);
    } else if (byte < ' ' || byte == '\x7f' || byte == '<' || byte == '>' || byte == '&') {
        write_text(out, "\\u");
        pfa_write_hex(out, byte, 4);
    } else if (length == 1) {
        write_char(out, *text);
    } else if (strncmp(text, "\xe2\x80\xa8", length) == 0) {
        write_text(out, "\\u2028");
    } else if (strncmp(text, "\xe2\x80\xa9", length) == 0) {
        write_text(out, "\\u2029");
    } else {
        pfa_write_bytes(out, text, length);
    }
    return length;
}

void pfa_json_string(struct json *json, const char *key, const char *text)
{
    begin_value(json, key);
    if (!text) {
        write_text(json->out, "null");
        return;
    }
    write_char(json->out, '"');
    while (*text)
        text += write_character(json->out, text);
    write_char(json->out, '"');
}

void pfa_json_unsigned(struct json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    pfa_write_unsigned(json->out, value);
}

void pfa_json_number(struct json *json, const char *key, double value, unsigned decimals)
{
    if (!__builtin_isfinite(value)) {
        json_null(json, key);
        return;
    }
    double magnitude = value < 0 ? -value : value;
    unsigned exponent = 0;
    for (; magnitude >= TWO_TO_THE_64; exponent++)
        magnitude /= 10;
    uint64_t scale = 1, whole = (uint64_t)magnitude;
    while (decimals-- != 0)
        scale *= 10;
    uint64_t fraction = (uint64_t)((magnitude - (double)whole) * (double)scale * 2 + 1) / 2;
    whole += fraction / scale;
    fraction %= scale;

    begin_value(json, key);
    if (value < 0 && (whole != 0 || fraction != 0))
        write_char(json->out, '-');
    pfa_write_unsigned(json->out, whole);
    if (fraction != 0)
        write_char(json->out, '.');
    for (; fraction != 0; fraction %= scale) {
        scale /= 10;
        write_char(json->out, (char)('0' + fraction / scale));
    }
    if (exponent != 0) {
        write_char(json->out, 'e');
        pfa_write_unsigned(json->out, exponent);
    }
}

void pfa_json_boolean(struct json *json, const char *key, bool value)
{
    begin_value(json, key);
    write_text(json->out, value ? "true" : "false");
}

void pfa_json_address(struct json *json, const char *key, uint64_t address)
{
    begin_value(json, key);
    write_text(json->out, "\"0x");
    pfa_write_hex(json->out, address, 1);
    write_char(json->out, '"');
}
