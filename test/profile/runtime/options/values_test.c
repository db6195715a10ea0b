/* Values are read as people type them, and nonsense is refused. */
#include "profile/runtime/options/values.h"
#include "test/support/support.h"

#include <signal.h>

#define SECOND 1000000000ULL

struct reading {
    const char *text;
    uint64_t value;
};

typedef bool parser(const char *text, uint64_t *value);

static void check_readings(parser *parse, const struct reading *readings)
{
    for (; readings->text; readings++) {
        uint64_t value = 0;
        if (!parse(readings->text, &value) || value != readings->value)
            fail_msg("\"%s\" was read as %ju", readings->text, (uintmax_t)value);
    }
}

static void check_refusals(parser *parse, const char *const *texts)
{
    for (; *texts; texts++) {
        uint64_t value = 77;
        if (parse(*texts, &value) || value != 77)
            fail_msg("\"%s\" was read as %ju", *texts, (uintmax_t)value);
    }
}

#define READS(parse, ...) check_readings(parse, (const struct reading[]){ __VA_ARGS__, { 0 } })
#define REFUSES(parse, ...) check_refusals(parse, (const char *const[]){ __VA_ARGS__, NULL })

static bool parse_signal(const char *text, uint64_t *value)
{
    int signal = (int)*value;
    bool is_valid = pfa_parse_signal(text, &signal);
    *value = (uint64_t)signal;
    return is_valid;
}

static bool parse_switch(const char *text, uint64_t *value)
{
    bool is_on;
    if (!pfa_parse_switch(text, &is_on))
        return false;
    *value = is_on;
    return true;
}

static void sizes_take_any_spelling_of_a_unit(void **state)
{
    READS(pfa_parse_size, { "524288", 524288 }, { "512k", 524288 }, { "512KiB", 524288 },
          { "512 kB", 524288 }, { "0.5M", 524288 }, { ".5 mib", 524288 }, { "524,288", 524288 },
          { "524_288 bytes", 524288 }, { "0x80000", 524288 }, { "+1", 1 }, { "010", 10 },
          { "0", 0 }, { "1.5G", 3ULL << 29 }, { "2t", 2ULL << 40 });
}

static void sizes_reach_the_last_64_bit_value_and_never_wrap(void **state)
{
    READS(pfa_parse_size, { "18446744073709551615", UINT64_MAX },
          { "0xFFFFFFFFFFFFFFFF", UINT64_MAX }, { "15.5E", 31ULL << 59 });
    REFUSES(pfa_parse_size, "18446744073709551616", "0x10000000000000000", "16E", "16777216T",
            "99999999999999999999999");
}

static void what_is_not_a_size_is_refused(void **state)
{
    REFUSES(pfa_parse_size, "", "k", "-1", "1x", "1,5M", "0,500M", "1 2", "1k2", "1e6", ".", "0.4",
            "0x", "1..5k", "512 k b");
}

static void plain_numbers_take_no_unit(void **state)
{
    READS(pfa_parse_number, { "42", 42 }, { "0x2A", 42 });
    REFUSES(pfa_parse_number, "", "4k", "4.0", "-4");
}

static void durations_are_seconds_unless_they_say_otherwise(void **state)
{
    READS(pfa_parse_duration, { "30", 30 * SECOND }, { "30s", 30 * SECOND },
          { "30 Seconds", 30 * SECOND }, { "5m", 300 * SECOND }, { "5MIN", 300 * SECOND },
          { "250ms", SECOND / 4 }, { "0.25", SECOND / 4 }, { "1.5h", 5400 * SECOND },
          { "1h30m", 5400 * SECOND }, { "1h 30m", 5400 * SECOND }, { "1d", 86400 * SECOND });
    REFUSES(pfa_parse_duration, "", "s", "-5", "5 fortnights", "1h30", "1 2s", "99999999999999d");
}

static void signals_go_by_name_or_number(void **state)
{
    READS(parse_signal, { "USR2", SIGUSR2 }, { "SIGUSR2", SIGUSR2 }, { "usr2", SIGUSR2 },
          { "-USR2", SIGUSR2 }, { "12", SIGUSR2 }, { "SigHup", SIGHUP },
          { "RTMIN", (uint64_t)SIGRTMIN }, { "sigrtmin + 3", (uint64_t)SIGRTMIN + 3 },
          { "RTMAX-1", (uint64_t)SIGRTMAX - 1 }, { "40", 40 });
}

static void signals_that_cannot_serve_are_refused(void **state)
{
    REFUSES(parse_signal, "", "SIG", "USR3", "KILL", "9", "STOP", "SEGV", "ABRT", "PIPE", "32",
            "65", "4294967308", "RTMIN+99", "RTMIN-1", "RTMAX+1");
}

static void switches_take_the_usual_words(void **state)
{
    READS(parse_switch, { "1", 1 }, { "ON", 1 }, { "Yes", 1 }, { "true", 1 }, { "0", 0 },
          { "off", 0 }, { "NO", 0 }, { "False", 0 });
    REFUSES(parse_switch, "", "2", "o", "on y");
}

static void trimming_keeps_inner_spaces(void **state)
{
    char text[] = " \tmy heap.txt \r\n", blank[] = "  ";
    assert_string_equal(pfa_trim(text), "my heap.txt");
    assert_string_equal(pfa_trim(blank), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_take_any_spelling_of_a_unit),
        cmocka_unit_test(sizes_reach_the_last_64_bit_value_and_never_wrap),
        cmocka_unit_test(what_is_not_a_size_is_refused),
        cmocka_unit_test(plain_numbers_take_no_unit),
        cmocka_unit_test(durations_are_seconds_unless_they_say_otherwise),
        cmocka_unit_test(signals_go_by_name_or_number),
        cmocka_unit_test(signals_that_cannot_serve_are_refused),
        cmocka_unit_test(switches_take_the_usual_words),
        cmocka_unit_test(trimming_keeps_inner_spaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
