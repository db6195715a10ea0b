/* JSON's grammar, as RFC 8259 has it. */
#include "profile/command/saved/scanner.h"

#include "profile/support/parse.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_COUNT = 0x400 };
enum { EXACT_DIGITS = 19 }; /* so many always fit in 64 bits */

void refuse(struct scanner *scanner, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(scanner->problem->text, PROBLEM_CAPACITY, format, arguments);
    va_end(arguments);
    longjmp(scanner->escape, 1);
}

void refuse_here(struct scanner *scanner, const char *format, ...)
{
    char cause[PROBLEM_CAPACITY / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    size_t line = 1, column = 1;
    for (const char *next = scanner->start; next < scanner->next; next++) {
        line += *next == '\n';
        column = *next == '\n' ? 1 : column + 1;
    }
    refuse(scanner, "line %zu, column %zu: %s; correct it, or use the file as profalloc wrote it",
           line, column, cause);
}

static _Noreturn void refuse_as_cut(struct scanner *scanner)
{
    refuse(scanner, "the JSON is cut short; copy the file again, or write a new profile");
}

static _Noreturn void expected(struct scanner *scanner, const char *what)
{
    /* A crash can leave zeros in place of a file's end. */
    const char *rest = scanner->next;
    while (rest < scanner->end && (!*rest || isspace((unsigned char)*rest)))
        rest++;
    if (rest == scanner->end)
        refuse_as_cut(scanner);
    refuse_here(scanner, "expected %s", what);
}

char peek(struct scanner *scanner)
{
    const char *next = scanner->next;
    while (*next == ' ' || *next == '\n' || *next == '\r' || *next == '\t')
        next++;
    scanner->next = next;
    return *next;
}

static bool take(struct scanner *scanner, char character)
{
    bool is_next = *scanner->next == character;
    scanner->next += is_next;
    return is_next;
}

static void require(struct scanner *scanner, char character, const char *what)
{
    peek(scanner);
    if (!take(scanner, character))
        expected(scanner, what);
}

bool take_word(struct scanner *scanner, const char *word)
{
    if (peek(scanner) != *word)
        return false;
    for (const char *next = word; *next; next++) {
        if (!take(scanner, *next))
            expected(scanner, word);
    }
    return true;
}

bool next_item(struct scanner *scanner, size_t taken)
{
    if (taken == 0)
        require(scanner, '[', "an array");
    peek(scanner);
    if (take(scanner, ']'))
        return false;
    if (taken != 0)
        require(scanner, ',', "a comma or ]");
    return true;
}

bool next_member(struct scanner *scanner, size_t taken)
{
    if (taken == 0)
        require(scanner, '{', "an object");
    peek(scanner);
    if (take(scanner, '}'))
        return false;
    if (taken != 0)
        require(scanner, ',', "a comma or }");
    take_string(scanner);
    require(scanner, ':', "a colon");
    return true;
}

static uint32_t take_code_unit(struct scanner *scanner)
{
    char digits[sizeof "ffff"] = "";
    for (size_t i = 0; i + 1 < sizeof digits; i++) {
        if (!isxdigit((unsigned char)*scanner->next))
            expected(scanner, "four hexadecimal digits");
        digits[i] = *scanner->next++;
    }
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* What follows a backslash. A zero or half a surrogate pair, which no name holds, gives U+FFFD. */
static uint32_t take_escape(struct scanner *scanner)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    for (size_t i = 0; letters[i]; i++) {
        if (take(scanner, letters[i]))
            return (uint32_t)meanings[i];
    }
    if (!take(scanner, 'u'))
        expected(scanner, "an escape such as \\n or \\u00e9");
    uint32_t code = take_code_unit(scanner);
    if (code - HIGH_SURROGATE < SURROGATE_COUNT && strncmp(scanner->next, "\\u", 2) == 0) {
        scanner->next += 2;
        uint32_t low = take_code_unit(scanner) - LOW_SURROGATE;
        if (low < SURROGATE_COUNT)
            return 0x10000 + (code - HIGH_SURROGATE) * SURROGATE_COUNT + low;
        scanner->next -= strlen("\\uffff");
    }
    return code == 0 || code - HIGH_SURROGATE < 2 * SURROGATE_COUNT ? 0xfffd : code;
}

static char *put_character(char *out, uint32_t code)
{
    static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
    unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(leads[following] | code >> 6 * following);
    while (following-- != 0)
        *out++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return out;
}

const char *take_string(struct scanner *scanner)
{
    require(scanner, '"', "a string");
    char *out = scanner->text;
    while (!take(scanner, '"')) {
        size_t length = utf8_character_length(scanner->next);
        if (length == 0 && scanner->end - scanner->next < (ptrdiff_t)sizeof(uint32_t))
            refuse_as_cut(scanner);
        if (length == 0)
            refuse_here(scanner, "the text is not UTF-8");
        if ((unsigned char)*scanner->next < ' ')
            expected(scanner, "the string's closing quote");
        if (take(scanner, '\\')) {
            out = put_character(out, take_escape(scanner));
        } else {
            while (length-- != 0)
                *out++ = *scanner->next++;
        }
        if (out - scanner->text > LONGEST_TEXT)
            refuse_here(scanner, "a string is longer than %d bytes", LONGEST_TEXT);
    }
    *out = '\0';
    return scanner->text;
}

bool is_number_next(struct scanner *scanner)
{
    return peek(scanner) == '-' || isdigit((unsigned char)*scanner->next);
}

static uint64_t take_digits(struct scanner *scanner)
{
    uint64_t value = 0;
    if (!isdigit((unsigned char)*scanner->next))
        expected(scanner, "a digit");
    while (isdigit((unsigned char)*scanner->next))
        value = value * 10 + (uint64_t)(*scanner->next++ - '0');
    return value;
}

/* Returns true for a plain short number, which is then in `whole`. */
static bool pass_number(struct scanner *scanner, uint64_t *whole)
{
    const char *start = scanner->next;
    take(scanner, '-');
    *whole = take_digits(scanner);
    const char *end_of_whole = scanner->next;
    if (take(scanner, '.'))
        take_digits(scanner);
    if (take(scanner, 'e') || take(scanner, 'E')) {
        if (!take(scanner, '+'))
            take(scanner, '-');
        take_digits(scanner);
    }
    return *start != '-' && scanner->next == end_of_whole && end_of_whole - start <= EXACT_DIGITS;
}

long double take_number(struct scanner *scanner)
{
    if (!is_number_next(scanner))
        expected(scanner, "a number");
    const char *start = scanner->next;
    uint64_t whole;
    return pass_number(scanner, &whole) ? (long double)whole : strtold(start, NULL);
}

size_t skip_value(struct scanner *scanner, unsigned depth)
{
    size_t count = 0;
    char first = peek(scanner);
    if (depth > DEEPEST_NESTING)
        refuse_here(scanner, "values are nested more than %d deep", DEEPEST_NESTING);
    if (first == '[') {
        for (; next_item(scanner, count); count++)
            skip_value(scanner, depth + 1);
    } else if (first == '{') {
        for (size_t i = 0; next_member(scanner, i); i++)
            skip_value(scanner, depth + 1);
    } else if (first == '"') {
        take_string(scanner);
    } else if (is_number_next(scanner)) {
        pass_number(scanner, &(uint64_t){ 0 });
    } else if (!take_word(scanner, "null") && !take_word(scanner, "true") &&
               !take_word(scanner, "false")) {
        expected(scanner, "a value");
    }
    return count;
}
