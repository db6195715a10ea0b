/* Reads Rust's v0 symbols by recursive descent. It leaves out lifetimes and crates' hashes, and
 * gives up on the constants that only nightly compilers allow, such as strings. */
#include "profile/inspect/symbols/rust/rust.h"

#include "profile/support/parse.h"
#include "profile/support/writer.h"

/* References back into a symbol let a short one describe a huge or endless name. */
enum { DEEPEST_NESTING = 200, MOST_STEPS = 20000, LONGEST_NUMBER = 20, LONGEST_PUNYCODE = 256 };

struct parser {
    const char *start, *at, *end;
    struct writer out;
    unsigned depth, steps;
    bool is_muted, has_failed;
};

enum element { VALUE_PATH, TYPE_PATH, TYPE, ARGUMENT, CONSTANT };

static void parse(struct parser *parser, enum element element);

static bool has_room(struct parser *parser, size_t size)
{
    parser->has_failed |= size >= parser->out.capacity - parser->out.used;
    return !parser->has_failed && !parser->is_muted;
}

static void print(struct parser *parser, const char *text)
{
    if (has_room(parser, strlen(text)))
        write_text(&parser->out, text);
}

static void print_number(struct parser *parser, uint64_t value)
{
    if (has_room(parser, LONGEST_NUMBER))
        pfa_write_unsigned(&parser->out, value);
}

static char take(struct parser *parser)
{
    parser->has_failed |= parser->at == parser->end;
    return (char)(parser->has_failed ? '\0' : *parser->at++);
}

static bool takes(struct parser *parser, char tag)
{
    bool is_next = !parser->has_failed && *parser->at == tag;
    parser->at += is_next;
    return is_next;
}

static uint64_t take_base62(struct parser *parser)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (takes(parser, '_'))
        return 0;
    uint64_t value = 0;
    while (!parser->has_failed && !takes(parser, '_')) {
        const char *digit = memchr(digits, take(parser), sizeof digits - 1);
        parser->has_failed |= !digit;
        value = value * (sizeof digits - 1) + (digit ? (uint64_t)(digit - digits) : 0);
    }
    return value + 1;
}

/* A disambiguator, a lifetime or a binder. 0 if it is absent. */
static uint64_t take_optional(struct parser *parser, char tag)
{
    return takes(parser, tag) ? take_base62(parser) + 1 : 0;
}

static void print_character(struct parser *parser, uint32_t code)
{
    char text[5] = { 0 };
    size_t more = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    parser->has_failed |= code > 0x10ffff;
    for (size_t i = more; i != 0; i--, code >>= 6)
        text[i] = (char)(0x80 | (code & 0x3f));
    text[0] = (char)(more == 0 ? code : 0xff80U >> more | code);
    print(parser, text);
}

/* Punycode, with the names and numbers of RFC 3492. */
enum { BASE = 36, T_MIN = 1, T_MAX = 26, SKEW = 38, DAMP = 700, FIRST_BIAS = 72, FIRST_CODE = 128 };

static uint64_t adapted_bias(uint64_t delta, size_t count, bool is_first)
{
    uint64_t k = 0;
    delta /= is_first ? DAMP : 2;
    for (delta += delta / count; delta > (BASE - T_MIN) * T_MAX / 2; delta /= BASE - T_MIN)
        k += BASE;
    return k + (BASE - T_MIN + 1) * delta / (delta + SKEW);
}

/* The letters within ASCII come first, and after the last underscore what to insert where. */
static __attribute__((noinline)) void print_punycode(struct parser *parser, const char *at,
                                                     const char *end)
{
    static const char digits[BASE + 1] = "abcdefghijklmnopqrstuvwxyz0123456789";
    uint32_t codes[LONGEST_PUNYCODE];
    size_t count = 0;
    parser->has_failed |= end - at > LONGEST_PUNYCODE;
    const char *underscore = memrchr(at, '_', (size_t)(end - at));
    while (underscore && at < underscore && !parser->has_failed)
        codes[count++] = (uint8_t)*at++;
    at += underscore != NULL;
    for (uint64_t place = 0, code = FIRST_CODE, bias = FIRST_BIAS;
         at < end && !parser->has_failed;) {
        uint64_t delta = 0;
        for (uint64_t k = BASE, weight = 1;; k += BASE) {
            const char *digit = at < end ? strchr(digits, *at++) : NULL;
            uint64_t threshold = k <= bias ? T_MIN : LESSER(k - bias, T_MAX);
            parser->has_failed |= !digit;
            delta += digit ? (uint64_t)(digit - digits) * weight : 0;
            if (!digit || (uint64_t)(digit - digits) < threshold)
                break;
            weight *= BASE - threshold;
        }
        bias = adapted_bias(delta, ++count, place == 0);
        code += (place + delta) / count;
        place = (place + delta) % count;
        memmove(codes + place + 1, codes + place, (count - 1 - place) * sizeof *codes);
        codes[place++] = (uint32_t)code;
    }
    for (size_t i = 0; i < count; i++)
        print_character(parser, codes[i]);
}

/* An empty one gets no prefix. */
static void parse_identifier(struct parser *parser, const char *prefix)
{
    bool is_punycode = takes(parser, 'u');
    const char *digits = parser->at;
    size_t length = takes(parser, '0') ? 0 : scan_number(&parser->at, 10);
    parser->has_failed |= parser->at == digits;
    takes(parser, '_');
    parser->has_failed |= length > (size_t)(parser->end - parser->at);
    if (parser->has_failed || length == 0)
        return;
    print(parser, prefix);
    if (is_punycode)
        print_punycode(parser, parser->at, parser->at + length);
    else if (has_room(parser, length))
        pfa_write_bytes(&parser->out, parser->at, length);
    parser->at += length;
}

static void parse_between(struct parser *parser, const char *before, enum element element,
                          const char *after)
{
    print(parser, before);
    parse(parser, element);
    print(parser, after);
}

static size_t parse_list(struct parser *parser, enum element element)
{
    size_t count = 0;
    while (!parser->has_failed && !takes(parser, 'E'))
        parse_between(parser, count++ == 0 ? "" : ", ", element, "");
    return count;
}

static void parse_nested_path(struct parser *parser, enum element element)
{
    char space = take(parser);
    parse(parser, element);
    uint64_t number = take_optional(parser, 's');
    if (space >= 'a') {
        parse_identifier(parser, "::");
        return;
    }
    print(parser, "::{");
    print(parser, space == 'C' ? "closure" : space == 'S' ? "shim" : (char[]){ space, '\0' });
    parse_identifier(parser, ":");
    print(parser, "#");
    print_number(parser, number);
    print(parser, "}");
}

static void skip_place_of_impl(struct parser *parser)
{
    bool was_muted = parser->is_muted;
    parser->is_muted = true;
    take_optional(parser, 's');
    parse(parser, TYPE_PATH);
    parser->is_muted = was_muted;
}

static void parse_path(struct parser *parser, enum element element)
{
    char tag = take(parser);
    if (tag == 'C') {
        take_optional(parser, 's');
        parse_identifier(parser, "");
    } else if (tag == 'N') {
        parse_nested_path(parser, element);
    } else if (tag == 'I') {
        parse_between(parser, "", element, element == VALUE_PATH ? "::<" : "<");
        parse_list(parser, ARGUMENT);
        print(parser, ">");
    } else if (tag == 'M' || tag == 'X' || tag == 'Y') {
        if (tag != 'Y')
            skip_place_of_impl(parser);
        parse_between(parser, "<", TYPE, tag == 'M' ? ">" : "");
        if (tag != 'M')
            parse_between(parser, " as ", TYPE_PATH, ">");
    } else {
        parser->has_failed = true;
    }
}

static void parse_function_type(struct parser *parser)
{
    take_optional(parser, 'G');
    if (takes(parser, 'U'))
        print(parser, "unsafe ");
    if (takes(parser, 'K')) {
        if (takes(parser, 'C'))
            print(parser, "extern \"C");
        else
            parse_identifier(parser, "extern \"");
        print(parser, "\" ");
    }
    print(parser, "fn(");
    parse_list(parser, TYPE);
    print(parser, ")");
    if (!takes(parser, 'u'))
        parse_between(parser, " -> ", TYPE, "");
}

static void parse_trait_object(struct parser *parser)
{
    take_optional(parser, 'G');
    for (const char *before = "dyn "; !parser->has_failed && !takes(parser, 'E'); before = " + ") {
        parse_between(parser, before, TYPE_PATH, "");
        while (takes(parser, 'p')) {
            /* An associated type joins the trait's arguments, if it has some. */
            bool joins = has_room(parser, 0) && parser->out.buffer[parser->out.used - 1] == '>';
            parser->out.used -= joins;
            parse_identifier(parser, joins ? ", " : "<");
            parse_between(parser, " = ", TYPE, ">");
        }
    }
    take_optional(parser, 'L');
}

static void parse_type(struct parser *parser)
{
    static const char basic_types['z' - 'a' + 1][sizeof "isize"] = {
        "i8",    "bool", "char", "f64", "str",  "f32",  "",    "u8", "isize",
        "usize", "",     "i32",  "u32", "i128", "u128", "_",   "",   "",
        "i16",   "u16",  "()",   "...", "",     "i64",  "u64", "!",
    };
    char tag = take(parser);
    if (tag >= 'a' && tag <= 'z' && *basic_types[tag - 'a']) {
        print(parser, basic_types[tag - 'a']);
    } else if (tag == 'R' || tag == 'Q') {
        take_optional(parser, 'L');
        parse_between(parser, tag == 'R' ? "&" : "&mut ", TYPE, "");
    } else if (tag == 'P' || tag == 'O') {
        parse_between(parser, tag == 'P' ? "*const " : "*mut ", TYPE, "");
    } else if (tag == 'S') {
        parse_between(parser, "[", TYPE, "]");
    } else if (tag == 'A') {
        parse_between(parser, "[", TYPE, "; ");
        parse_between(parser, "", CONSTANT, "]");
    } else if (tag == 'T') {
        print(parser, "(");
        print(parser, parse_list(parser, TYPE) == 1 ? ",)" : ")");
    } else if (tag == 'F') {
        parse_function_type(parser);
    } else if (tag == 'D') {
        parse_trait_object(parser);
    } else if (!parser->has_failed) {
        parser->at--;
        parse_path(parser, TYPE_PATH);
    }
}

static void parse_constant(struct parser *parser)
{
    char type = take(parser);
    if (type == 'p') {
        print(parser, "_");
        return;
    }
    if (takes(parser, 'n'))
        print(parser, "-");
    const char *digits = parser->at;
    uint64_t value = scan_number(&parser->at, 16);
    size_t length = (size_t)(parser->at - digits);
    parser->has_failed |= !strchr("abchijlmnostxy", type) || !takes(parser, '_');
    if (type == 'b') {
        print(parser, value != 0 ? "true" : "false");
    } else if (type == 'c') {
        print(parser, "'");
        print_character(parser, (uint32_t)value);
        print(parser, "'");
    } else if (length <= 2 * sizeof value) {
        print_number(parser, value);
    } else if (has_room(parser, strlen("0x") + length)) {
        print(parser, "0x");
        pfa_write_bytes(&parser->out, digits, length);
    }
}

static void parse_reference(struct parser *parser, enum element element)
{
    uint64_t offset = take_base62(parser);
    const char *next = parser->at;
    parser->has_failed |= offset >= (uint64_t)(next - parser->start);
    if (parser->has_failed || parser->is_muted)
        return;
    parser->at = parser->start + offset;
    parse(parser, element);
    parser->at = next;
}

static void parse(struct parser *parser, enum element element)
{
    parser->has_failed |= parser->depth == DEEPEST_NESTING || ++parser->steps > MOST_STEPS;
    if (parser->has_failed)
        return;
    parser->depth++;
    if (takes(parser, 'B'))
        parse_reference(parser, element);
    else if (element == VALUE_PATH || element == TYPE_PATH)
        parse_path(parser, element);
    else if (element == CONSTANT)
        parse_constant(parser);
    else if (element == ARGUMENT && take_optional(parser, 'L') != 0)
        print(parser, "'_");
    else if (element == ARGUMENT && takes(parser, 'K'))
        parse(parser, CONSTANT);
    else
        parse_type(parser);
    parser->depth--;
}

bool pfa_demangle_rust_v0(const char *symbol, char *name, size_t capacity)
{
    if (!starts_with(symbol, "_R"))
        return false;
    symbol += strlen("_R");
    struct parser parser = { symbol, symbol, strchr(symbol, '\0'),
                             .out = { .buffer = name, .capacity = capacity } };
    parse(&parser, VALUE_PATH);
    name[parser.out.used] = '\0';
    return !parser.has_failed && *name;
}
