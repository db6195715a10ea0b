/* The parsers for numbers, sizes, durations, signals and switches. */
#include "profile/runtime/options/values.h"

#include <signal.h>
#include <string.h>

#define SPACES " \t\r\n"
#define SECOND ((uint64_t)NANOSECONDS_PER_SECOND)

/* Fractions are kept to nine places, which is a nanosecond of a second. */
enum { FRACTION_SCALE = 1000000000, DIGITS_PER_GROUP = 3 };

struct decimal {
    uint64_t whole;
    uint64_t fraction; /* in units of 1 / FRACTION_SCALE */
};

/* A value and its spellings, which spaces separate. A table ends with NULL spellings. */
struct meaning {
    const char *spellings;
    uint64_t value;
};

static const struct meaning size_units[] = {
    { "b byte bytes", 1 },         { "k kb ki kib", 1ULL << 10 },
    { "m mb mi mib", 1ULL << 20 }, { "g gb gi gib", 1ULL << 30 },
    { "t tb ti tib", 1ULL << 40 }, { "p pb pi pib", 1ULL << 50 },
    { "e eb ei eib", 1ULL << 60 }, { NULL, 0 },
};

static const struct meaning time_units[] = {
    { "ms msec msecs millisecond milliseconds", SECOND / 1000 },
    { "s sec secs second seconds", SECOND },
    { "m min mins minute minutes", 60 * SECOND },
    { "h hr hrs hour hours", 3600 * SECOND },
    { "d day days", 86400 * SECOND },
    { NULL, 0 },
};

static const struct meaning signals[] = {
    { "usr1", SIGUSR1 }, { "usr2", SIGUSR2 },     { "hup", SIGHUP },   { "int", SIGINT },
    { "quit", SIGQUIT }, { "term", SIGTERM },     { "alrm", SIGALRM }, { "vtalrm", SIGVTALRM },
    { "prof", SIGPROF }, { "winch", SIGWINCH },   { "urg", SIGURG },   { "io poll", SIGIO },
    { "pwr", SIGPWR },   { "stkflt", SIGSTKFLT }, { "xcpu", SIGXCPU }, { "tstp", SIGTSTP },
    { "ttin", SIGTTIN }, { "ttou", SIGTTOU },     { "cont", SIGCONT }, { NULL, 0 },
};

static const struct meaning switches[] = {
    { "1 on y yes true enable enabled", true },
    { "0 off n no none never false disable disabled", false },
    { NULL, 0 },
};

static int lower(char character)
{
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool same_letters(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (lower(a[i]) != lower(b[i]))
            return false;
    }
    return true;
}

bool pfa_spells(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && same_letters(text, word, length);
}

static bool skip_word(const char **cursor, const char *word)
{
    if (!same_letters(*cursor, word, strlen(word)))
        return false;
    *cursor += strlen(word);
    return true;
}

static void skip_spaces(const char **cursor)
{
    *cursor += strspn(*cursor, SPACES);
}

char *pfa_trim(char *text)
{
    text += strspn(text, SPACES);
    size_t length = strlen(text);
    while (length != 0 && strchr(SPACES, text[length - 1]))
        text[--length] = '\0';
    return text;
}

static bool look_up(const struct meaning *table, const char *text, size_t length, uint64_t *value)
{
    for (; table->spellings; table++) {
        for (const char *word = table->spellings; *word; skip_spaces(&word)) {
            size_t word_length = strcspn(word, " ");
            if (word_length == length && same_letters(text, word, length)) {
                *value = table->value;
                return true;
            }
            word += word_length;
        }
    }
    return false;
}

/* Appends the digits at the cursor to `number`. */
static bool append_digits(const char **cursor, unsigned base, uint64_t *number)
{
    static const char digits[] = "0123456789abcdef";
    const char *start = *cursor;
    for (const char *digit; (digit = memchr(digits, lower(**cursor), base)); ++*cursor) {
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit - digits, number))
            return false;
    }
    return *cursor != start;
}

bool pfa_scan_digits(const char **cursor, uint64_t *number)
{
    *number = 0;
    return append_digits(cursor, 10, number);
}

static bool scan_whole(const char **cursor, uint64_t *number)
{
    *number = 0;
    skip_word(cursor, "+");
    if (skip_word(cursor, "0x"))
        return append_digits(cursor, 16, number);
    if (!append_digits(cursor, 10, number))
        return false;
    /* Only full groups, so that a decimal comma, as in 1,5M, is refused and not misread. */
    while (*number != 0 && (skip_word(cursor, ",") || skip_word(cursor, "_"))) {
        const char *group = *cursor;
        if (!append_digits(cursor, 10, number) || *cursor - group != DIGITS_PER_GROUP)
            return false;
    }
    return true;
}

static bool scan_decimal(const char **cursor, struct decimal *number)
{
    *number = (struct decimal){ 0 };
    if (**cursor != '.' && !scan_whole(cursor, &number->whole))
        return false;
    if (!skip_word(cursor, "."))
        return true;
    const char *start = *cursor;
    for (uint64_t place = FRACTION_SCALE / 10; is_digit(**cursor); ++*cursor, place /= 10)
        number->fraction += place * (uint64_t)(**cursor - '0');
    return *cursor != start;
}

/* Reads a number and its unit. `unit` holds the default, or 0 if one must be given. */
static bool scan_quantity(const char **cursor, const struct meaning *units, uint64_t unit,
                          uint64_t *quantity)
{
    struct decimal number;
    if (!scan_decimal(cursor, &number))
        return false;
    skip_spaces(cursor);
    size_t length = strcspn(*cursor, SPACES "0123456789");
    if (length != 0 ? !look_up(units, *cursor, length, &unit) : unit == 0 || **cursor)
        return false;
    *cursor += length;
    skip_spaces(cursor);

    uint64_t part = unit / FRACTION_SCALE * number.fraction +
                    unit % FRACTION_SCALE * number.fraction / FRACTION_SCALE;
    /* Half a byte is a mistake, and rounding it to 0 would turn sampling off. */
    if (number.fraction != 0 && part == 0)
        return false;
    return !__builtin_mul_overflow(number.whole, unit, quantity) &&
           !__builtin_add_overflow(*quantity, part, quantity);
}

bool pfa_parse_number(const char *text, uint64_t *number)
{
    uint64_t value;
    if (!scan_whole(&text, &value) || *text)
        return false;
    *number = value;
    return true;
}

bool pfa_parse_size(const char *text, uint64_t *bytes)
{
    uint64_t value;
    if (!scan_quantity(&text, size_units, 1, &value) || *text)
        return false;
    *bytes = value;
    return true;
}

bool pfa_parse_duration(const char *text, uint64_t *nanoseconds)
{
    uint64_t total, term;
    if (!scan_quantity(&text, time_units, SECOND, &total))
        return false;
    while (*text) {
        if (!scan_quantity(&text, time_units, 0, &term) ||
            __builtin_add_overflow(total, term, &total))
            return false;
    }
    *nanoseconds = total;
    return true;
}

/* Reads what follows RTMIN or RTMAX: nothing, or `sign` and a distance from that end. */
static bool parse_distance(const char *text, const char *sign, uint64_t *distance)
{
    *distance = 0;
    skip_spaces(&text);
    if (!*text)
        return true;
    if (!skip_word(&text, sign))
        return false;
    skip_spaces(&text);
    return pfa_parse_number(text, distance) && *distance <= (uint64_t)(SIGRTMAX - SIGRTMIN);
}

static bool is_usable_signal(uint64_t number)
{
    for (const struct meaning *known = signals; known->spellings; known++) {
        if (known->value == number)
            return true;
    }
    return number >= (uint64_t)SIGRTMIN && number <= (uint64_t)SIGRTMAX;
}

bool pfa_parse_signal(const char *text, int *signal)
{
    uint64_t number = 0, distance;
    skip_word(&text, "-"); /* as kill takes it */
    skip_word(&text, "sig");
    if (skip_word(&text, "rtmin"))
        number = parse_distance(text, "+", &distance) ? (uint64_t)SIGRTMIN + distance : 0;
    else if (skip_word(&text, "rtmax"))
        number = parse_distance(text, "-", &distance) ? (uint64_t)SIGRTMAX - distance : 0;
    else if (!pfa_parse_number(text, &number))
        look_up(signals, text, strlen(text), &number);
    if (!is_usable_signal(number))
        return false;
    *signal = (int)number;
    return true;
}

bool pfa_parse_switch(const char *text, bool *is_on)
{
    uint64_t value;
    if (!look_up(switches, text, strlen(text), &value))
        return false;
    *is_on = value;
    return true;
}
