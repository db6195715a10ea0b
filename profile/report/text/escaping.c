/* Escapes and shortens names. */
#include "profile/report/text/escaping.h"

#include "profile/support/parse.h"

/* A name that is longer even without its arguments is simply cut. */
enum { ELIDED_CAPACITY = 1024 };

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

/* The length of the token at `text`. Those longer than 1 may hold brackets that open nothing. */
static size_t token_length(const char *text)
{
    static const char *const tokens[] = { "(anonymous namespace)", "operator()", "->" };
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        if (starts_with(text, tokens[i]))
            return strlen(tokens[i]);
    }
    size_t keyword = strlen("operator");
    return starts_with(text, "operator") ? keyword + strspn(text + keyword, "-<=> ") : 1;
}

static int refuse_overflow(struct writer *writer, const char *bytes, size_t size)
{
    (void)writer, (void)bytes, (void)size;
    return 1;
}

/* Copies a name with "..." for what is inside brackets. Within parentheses, and just after them, a
 * '<' may compare, as in Array<(N)<(2)>. Fails if the brackets do not match. */
static bool elide_arguments(struct writer *copy, const char *name)
{
    size_t angles = 0, parentheses = 0;
    for (const char *text = name; *text;) {
        size_t length = token_length(text);
        bool was_outside = angles + parentheses == 0,
             counts_angles = length == 1 && parentheses == 0;
        if (length == 1 && *text == '(')
            parentheses++;
        else if (length == 1 && *text == ')' && parentheses != 0)
            parentheses--;
        else if (counts_angles && *text == '<' && (angles == 0 || text[-1] != ')'))
            angles++;
        else if (counts_angles && *text == '>' && angles != 0)
            angles--;
        bool is_outside = angles + parentheses == 0;
        if (was_outside || is_outside)
            pfa_write_bytes(copy, text, length);
        if (was_outside && !is_outside && text[1] != ')')
            write_text(copy, ellipsis);
        text += length;
    }
    return angles + parentheses == 0 && copy->error == 0;
}

/* Where the parts of an elided name start, as in "Result ns::Class::function(...)::{lambda()#1}".
 */
struct name_parts {
    const char *scopes, *function;
};

/* A closure has no name of its own, so it goes by the function that it is written in. */
static struct name_parts find_parts(const char *name)
{
    struct name_parts parts = { name, name };
    for (const char *text = name; *text && !starts_with(text, "operator");) {
        size_t length = token_length(text);
        bool is_type = text - name >= 9 && starts_with(text - 9, "decltype ");
        if ((length == 1 && *text == '(' && !is_type) || starts_with(text, "::{"))
            break;
        if (starts_with(text, "::") && text[2] != '<')
            parts.function = text + 2;
        else if (*text == ' ')
            parts = (struct name_parts){ text + 1, text + 1 };
        text += length;
    }
    return parts;
}

void pfa_write_short_function(struct writer *out, const char *function)
{
    char elided[ELIDED_CAPACITY] = { 0 };
    struct writer copy = { .buffer = elided,
                           .capacity = sizeof elided - 1,
                           .sink = refuse_overflow };
    bool is_elided = strlen(function) > FUNCTION_WIDTH && elide_arguments(&copy, function);
    if (!is_elided || copy.used <= FUNCTION_WIDTH) {
        pfa_write_cut_name(out, is_elided ? elided : function, FUNCTION_WIDTH);
        return;
    }
    struct name_parts parts = find_parts(elided);
    const char *start = parts.scopes, *end = elided + copy.used;
    size_t room = FUNCTION_WIDTH;
    while (start < parts.function && strlen(start) > room) {
        start = strstr(start, "::") + 2;
        room = FUNCTION_WIDTH - strlen("...::");
    }
    write_text(out, start == parts.scopes ? "" : "...::");
    if (strlen(start) > room) {
        /* A name that is too long by itself is better known by both its ends. */
        if (strcspn(start, "(<:") > room - strlen(ellipsis)) {
            pfa_write_cut_name(out, start, room);
            return;
        }
        for (end = start + room - strlen(ellipsis); end > start && is_continuation(*end);)
            end--;
    }
    pfa_write_part_of_name(out, start, end);
    write_text(out, *end ? ellipsis : "");
}
