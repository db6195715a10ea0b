/* Escapes and shortens names. */
#include "profile/report/text/names.h"

#include "profile/report/utf8.h"

enum {
    FUNCTION_WIDTH = 56,  /* leaves room on a line for the figures and the file */
    ELIDED_CAPACITY = 512 /* a name that is longer even without its arguments is simply cut */
};

static const char ellipsis[] = "...";

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static bool is_harmless(uint32_t code)
{
    bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool breaks_or_reorders =
        (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !is_control && !breaks_or_reorders;
}

/* The length of the character at `text` if it may be written as it is; otherwise 0. */
static size_t harmless_length(const char *text)
{
    size_t length = utf8_character_length(text);
    uint32_t code = (unsigned char)text[0] & (length == 1 ? 0x7fU : 0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((unsigned char)text[i] & 0x3f);
    return is_harmless(code) ? length : 0;
}

void pfa_write_part_of_name(struct writer *out, const char *text, const char *end)
{
    while (text < end) {
        const char *run = text;
        for (size_t length; text < end && (length = harmless_length(text)) != 0;)
            text += length;
        pfa_write_bytes(out, run, (size_t)(text - run));
        if (text < end) {
            write_text(out, "\\x");
            pfa_write_hex(out, (unsigned char)*text++, 2);
        }
    }
}

void pfa_write_name(struct writer *out, const char *name)
{
    pfa_write_part_of_name(out, name, name + strlen(name));
}

void pfa_write_cut_name(struct writer *out, const char *name, size_t width)
{
    size_t length = strlen(name);
    if (length <= width) {
        pfa_write_name(out, name);
        return;
    }
    /* The end of a qualified name or of a path says more than its start. */
    size_t kept = width - strlen(ellipsis), head = kept / 3, tail = length - (kept - head);
    while (head > 0 && is_continuation(name[head]))
        head--;
    while (is_continuation(name[tail]))
        tail++;
    pfa_write_part_of_name(out, name, name + head);
    write_text(out, ellipsis);
    pfa_write_part_of_name(out, name + tail, name + length);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The length of the token at `text`. Those longer than 1 may hold brackets that open nothing. */
static size_t token_length(const char *text)
{
    static const char *const tokens[] = { "(anonymous namespace)", "()", "->" };
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        if (starts_with(text, tokens[i]))
            return strlen(tokens[i]);
    }
    size_t keyword = strlen("operator");
    return starts_with(text, "operator") ? keyword + strspn(text + keyword, "<=>") : 1;
}

static int refuse_overflow(struct writer *writer, const char *bytes, size_t size)
{
    (void)writer, (void)bytes, (void)size;
    return 1;
}

/* Copies a name with "..." for what is inside brackets. Fails if they do not match. */
static bool elide_arguments(struct writer *copy, const char *name)
{
    size_t depth = 0;
    for (size_t length; *name; name += length) {
        length = token_length(name);
        bool opens = length == 1 && (*name == '<' || *name == '(');
        bool closes = length == 1 && (*name == '>' || *name == ')');
        if (closes && depth-- == 0)
            return false;
        if (depth == 0)
            pfa_write_bytes(copy, name, length);
        if (opens && depth++ == 0)
            write_text(copy, ellipsis);
    }
    write_char(copy, '\0');
    return depth == 0 && copy->error == 0;
}

/* The longest end of a name that starts at a "::" and fits after an ellipsis, or NULL. */
static const char *innermost_scopes(const char *name)
{
    const char *scope = strstr(name, "::");
    while (scope && strlen(ellipsis) + strlen(scope) > FUNCTION_WIDTH)
        scope = strstr(scope + 1, "::");
    return scope;
}

void pfa_write_short_function(struct writer *out, const char *function)
{
    char elided[ELIDED_CAPACITY];
    struct writer copy = { .buffer = elided, .capacity = sizeof elided, .sink = refuse_overflow };
    if (strlen(function) > FUNCTION_WIDTH && elide_arguments(&copy, function)) {
        const char *end = strlen(elided) > FUNCTION_WIDTH ? innermost_scopes(elided) : NULL;
        write_text(out, end ? ellipsis : "");
        function = end ? end : elided;
    }
    pfa_write_cut_name(out, function, FUNCTION_WIDTH);
}
