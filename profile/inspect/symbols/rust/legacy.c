/* A legacy Rust symbol is a C++ nested name whose last part is a hash, and whose other parts spell
 * punctuation as $LT$, $u20$ or "..". */
#include "profile/inspect/symbols/rust/rust.h"

#include "profile/support/parse.h"

enum { HASH_DIGITS = 16 };

static bool is_hash(const char *cursor)
{
    if (!starts_with(cursor, "17h"))
        return false;
    cursor += strlen("17h");
    return strspn(cursor, "0123456789abcdef") == HASH_DIGITS && cursor[HASH_DIGITS] == 'E' &&
           (cursor[HASH_DIGITS + 1] == '\0' || cursor[HASH_DIGITS + 1] == '.');
}

/* Moves the cursor from a part's length to its text. Returns the length, or 0 if there is none. */
static size_t enter_part(const char **cursor)
{
    size_t length = scan_number(cursor, 10);
    return length <= INT32_MAX && strnlen(*cursor, length) == length ? length : 0;
}

bool pfa_is_legacy_rust(const char *symbol)
{
    if (!starts_with(symbol, "_ZN"))
        return false;
    symbol += strlen("_ZN");
    for (size_t length; (length = enter_part(&symbol)) != 0;) {
        symbol += length;
        if (is_hash(symbol))
            return true;
    }
    return false;
}

/* Moves the cursor past the escape. Returns 0 if it is unknown, or not of printable ASCII. */
static char take_escape(const char **cursor)
{
    static const char escapes[][sizeof "$SP$@"] = { "$SP$@", "$BP$*", "$RF$&", "$LT$<",
                                                    "$GT$>", "$LP$(", "$RP$)", "$C$," };
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        size_t length = strlen(escapes[i]) - 1;
        if (strncmp(*cursor, escapes[i], length) == 0) {
            *cursor += length;
            return escapes[i][length];
        }
    }
    if (!starts_with(*cursor, "$u"))
        return '\0';
    const char *end = *cursor + strlen("$u");
    uint64_t code = scan_number(&end, 16);
    if (*end != '$' || code < ' ' || code > '~')
        return '\0';
    *cursor = end + 1;
    return (char)code;
}

static char *write_part(char *out, const char *cursor, const char *end)
{
    cursor += starts_with(cursor, "_$");
    while (cursor < end) {
        char escaped = take_escape(&cursor);
        if (escaped) {
            *out++ = escaped;
        } else if (starts_with(cursor, "..")) {
            out = stpcpy(out, "::");
            cursor += strlen("..");
        } else {
            *out++ = *cursor++;
        }
    }
    return out;
}

bool pfa_demangle_legacy_rust(const char *symbol, char *name, size_t capacity)
{
    /* A part grows most when it is one letter: from two bytes to three. */
    if (!pfa_is_legacy_rust(symbol) || 2 * strlen(symbol) >= capacity)
        return false;
    const char *cursor = symbol + strlen("_ZN");
    for (;;) {
        size_t length = enter_part(&cursor);
        name = write_part(name, cursor, cursor + length);
        cursor += length;
        if (is_hash(cursor))
            break;
        name = stpcpy(name, "::");
    }
    *name = '\0';
    return true;
}
